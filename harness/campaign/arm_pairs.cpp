#include "campaign/arm_pairs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "campaign/rivals.h"

namespace tb {
namespace {

// For arms that name no format and are given none: those of the model's file, or else all.
std::vector<const Format*> formats_in_play(const ClaimSpec& claim, const FilePaths& files) {
  std::map<const Format*, int64_t> macs;
  if (!claim.model.names.empty() && files.contains(claim.model.names.front())) {
    const Model model = describe_any_file(files.at(claim.model.names.front()));
    for (const MatrixUse& use : matrix_uses(model))
      macs[use.tensor->format] += use.macs_per_token();
  }
  std::vector<const Format*> known;
  std::vector<const Format*> in_file;
  for (const Format& format : all_formats()) {
    if (format.has_kernels()) known.push_back(&format);
    if (format.has_kernels() && macs.contains(&format)) in_file.push_back(&format);
  }
  if (!in_file.empty()) return in_file;
  // Builds can still be judged by their engines, under the name of the file's main format.
  if (macs.empty() || !only_builds(claim)) return known;
  return {
      std::ranges::max_element(macs, {}, [](const auto& entry) { return entry.second; })->first};
}

// Null if neither arm names one.
const Format* format_of_pair(const ClaimSpec& claim, const std::string& candidate,
                             const ArmContext& context) {
  const Format* first =
      at_place(claim.baseline_place, [&] { return named_format(claim.baseline, context); });
  return at_place(claim.candidate_place, [&] {
    const Format* second = named_format(candidate, context);
    if (second != nullptr && first != nullptr && second != first) {
      throw InputError(fmt::format("{} and {} are of different formats, so they do different work",
                                   claim.baseline, candidate));
    }
    return first != nullptr ? first : second;
  });
}

std::vector<ArmChoices> choose_pairs(const ClaimSpec& claim, const std::string& candidate,
                                     const ArmContext& context, const FilePaths& files) {
  std::vector<ArmChoices> pairs;
  const auto add_pairs = [&](const Format& format) {
    const ArmChoice baseline =
        at_place(claim.baseline_place, [&] { return choose_arm(claim.baseline, format, context); });
    const std::vector<ArmChoice> candidates =
        at_place(claim.candidate_place, [&] { return choose_arms(candidate, format, context); });
    for (const ArmChoice& each : candidates) pairs.push_back({baseline, each});
  };
  if (const Format* format = format_of_pair(claim, candidate, context)) {
    add_pairs(*format);
    return pairs;
  }
  for (const std::string& format : claim.formats) add_pairs(parse_format(format));
  if (!pairs.empty()) return pairs;

  // Nobody named these formats, so one that lacks a kernel is passed over, unless all do.
  const std::vector<const Format*> formats = formats_in_play(claim, files);
  for (const Format* format : formats) {
    try {
      add_pairs(*format);
    } catch (const InputError&) {
      continue;
    }
    if (pairs.back().baseline.format_unknown || pairs.back().candidate.format_unknown) break;
  }
  std::erase_if(pairs, [](const ArmChoices& pair) {
    return build_lacks_format(pair.baseline) || build_lacks_format(pair.candidate);
  });
  if (pairs.empty()) add_pairs(*formats.front());
  return pairs;
}

// The candidate decides the format, and each of its arms meets every rival.
std::vector<ArmChoices> choose_target_pairs(const ClaimSpec& claim, const std::string& candidate,
                                            const ArmContext& context, const FilePaths& files) {
  std::vector<const Format*> formats;
  formats.reserve(claim.formats.size());
  for (const std::string& name : claim.formats) formats.push_back(&parse_format(name));
  if (const Format* named =
          at_place(claim.candidate_place, [&] { return named_format(candidate, context); })) {
    formats = {named};
  }
  if (formats.empty()) formats = formats_in_play(claim, files);
  std::vector<ArmChoices> pairs;
  for (const Format* format : formats) {
    const std::vector<ArmChoice> rivals =
        at_place(claim.baseline_place, [&] { return choose_rivals(claim, *format, context); });
    for (const ArmChoice& arm : at_place(
             claim.candidate_place, [&] { return choose_arms(candidate, *format, context); })) {
      for (const ArmChoice& rival : rivals) pairs.push_back({rival, arm});
    }
  }
  return pairs;
}

}  // namespace

std::vector<ArmChoices> all_pairs(ClaimSpec claim, const std::string& candidate,
                                  const ArmContext& context, const FilePaths& files) {
  if (claim.target) return choose_target_pairs(claim, candidate, context, files);
  std::vector<ArmChoices> pairs;
  for (const std::string& baseline : claim.baselines()) {
    claim.baseline = baseline;
    std::ranges::move(choose_pairs(claim, candidate, context, files), std::back_inserter(pairs));
  }
  return pairs;
}

bool only_builds(const ClaimSpec& claim) {
  return std::ranges::all_of(claim.baselines(), is_ggml_arm) &&
         std::ranges::all_of(claim.candidates, is_ggml_arm);
}

}  // namespace tb
