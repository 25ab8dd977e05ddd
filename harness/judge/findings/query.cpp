#include "judge/findings/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "formats/catalogue.h"
#include "records/tiers.h"

namespace tb {
namespace {

std::string letters_and_digits(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](unsigned char c) { return std::isalnum(c) == 0; });
  return result;
}

// Every word must appear. A short one belongs to the word before: "zen 3" is not any Zen with a 3.
bool names_machine(std::string_view typed, const MachineName& machine, const std::string& here) {
  if (same_name(typed, "here")) return machine.folder == here;
  const std::string known = letters_and_digits(machine.label() + machine.folder);
  std::vector<std::string> words;
  for (const std::string& word : split(typed, " -_")) {
    if (word.size() > 2 || words.empty()) words.emplace_back();
    words.back() += letters_and_digits(word);
  }
  return std::ranges::all_of(
      words, [&](const std::string& word) { return known.find(word) != std::string::npos; });
}

void check_among(std::span<const std::string> typed, const std::set<std::string>& names,
                 std::string_view what) {
  const std::vector<std::string> known(names.begin(), names.end());
  for (const std::string& name : typed) {
    if (is_among(name, known)) continue;
    throw InputError(fmt::format("unknown {} '{}'; {}", what, name, suggestion(name, known)));
  }
}

}  // namespace

bool names_kernel(std::string_view typed, const ArmId& id) {
  const auto names_a_start_of = [&](ArmId part) {
    const auto named = [&] { return same_name(typed, part.text()); };
    if (named()) return true;
    part = part.code();
    for (std::string* field : {&part.compiler, &part.tier, &part.kernel}) {
      if (named()) return true;
      field->clear();
    }
    return !part.path.empty() && named();
  };
  ArmId without_format = id;
  without_format.format.clear();
  ArmId kernel_alone = without_format;
  kernel_alone.kind = kernel_alone.path = "";
  return (!id.kind.empty() && same_name(typed, id.kind)) || names_a_start_of(id) ||
         names_a_start_of(without_format) || (!id.kernel.empty() && names_a_start_of(kernel_alone));
}

bool is_among(std::string_view name, std::span<const std::string> typed) {
  return std::ranges::any_of(typed, [&](const std::string& each) { return same_name(each, name); });
}

bool Query::accepts(const MachineName& machine) const {
  return cpus.empty() || std::ranges::any_of(cpus, [&](const auto& cpu) {
           return names_machine(cpu, machine, here);
         });
}

bool Query::accepts(const std::string& format, Phase phase) const {
  return (formats.empty() || is_among(format, formats)) &&
         (phases.empty() || is_among(name_of(phase), phases));
}

void check_names(const Query& query, std::span<const StoredRun> runs) {
  std::set<std::string> formats;
  std::set<std::string> tiers;
  std::set<std::string> verdicts = {std::string(kRetired)};
  for (const std::string_view outcome : enum_names(Outcome{})) verdicts.emplace(outcome);
  for (const Format& format : all_formats()) {
    if (format.has_kernels()) formats.emplace(format.name);
  }
  for (const Tier& tier : all_tiers()) tiers.insert(tier.name);
  for (const std::string_view verdict : enum_names(Verdict{})) verdicts.emplace(verdict);
  // A run may come from a build that has more.
  for (const StoredRun& stored : runs) {
    for (const ClaimVerdict& claim : stored.verdicts.claims) formats.insert(claim.format);
    for (const auto& [id, arm] : stored.run.arms) tiers.insert(arm.tier);
  }
  tiers.erase("");
  check_among(query.formats, formats, "format");
  check_among(query.tiers, tiers, "tier");
  check_among(query.verdicts, verdicts, "verdict");
  for (const std::string& phase : query.phases) parse_enum<Phase>(phase, "phase");
}

std::vector<std::string> absent_names(const Query& query, std::span<const StoredRun> runs) {
  std::set<ArmId> ids;
  std::set<std::string> kernels;
  std::set<std::string> cpus;
  for (const StoredRun& stored : runs) {
    cpus.insert(stored.machine.label());
    for (const auto& [id, arm] : stored.run.arms) {
      ids.insert(arm.id);
      kernels.insert(arm.id.kernel.empty() ? ArmId{arm.id.kind, arm.id.path}.text()
                                           : arm.id.kernel);
    }
  }
  std::vector<std::string> sentences;
  for (const std::string& typed : query.kernels) {
    if (std::ranges::any_of(ids, [&](const auto& id) { return names_kernel(typed, id); })) continue;
    sentences.push_back(fmt::format("no run has the kernel '{}'; {}", typed,
                                    suggestion(typed, {kernels.begin(), kernels.end()})));
  }
  for (const std::string& typed : query.cpus) {
    const auto named = [&](const StoredRun& stored) {
      return names_machine(typed, stored.machine, query.here);
    };
    if (std::ranges::any_of(runs, named)) continue;
    sentences.push_back(fmt::format("no run is from the CPU '{}'; {}", typed,
                                    suggestion(typed, {cpus.begin(), cpus.end()})));
  }
  return sentences;
}

}  // namespace tb
