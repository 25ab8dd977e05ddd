#include "scenario/arm_pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include "variants/registry.h"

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
    if (!format.can_be_judged()) continue;
    known.push_back(&format);
    // Every file has a few small matrices in F32, such as routers.
    if (macs.contains(&format) && format.name != "f32") in_file.push_back(&format);
  }
  if (!in_file.empty()) return in_file;
  // Other engines can still be compared, under the name of the file's main format.
  if (macs.empty() || has_kernel_arm(claim)) return known;
  return {
      std::ranges::max_element(macs, {}, [](const auto& entry) { return entry.second; })->first};
}

const Format* named_format(const ArmId& id, const std::string& place, const ArmContext& context) {
  return at_place(place, [&] { return kind_of(id).named_format(id, context); });
}

std::vector<ArmChoice> resolve_at(const std::string& place, const ArmId& id, const Format& format,
                                  const ArmContext& context) {
  return at_place(place, [&] { return kind_of(id).resolve(id, format, context); });
}

std::vector<ResolvedPair> pairs_of(const ClaimSpec& claim, const ArmId& baseline,
                                   const ArmId& candidate, const ArmContext& context,
                                   const FilePaths& files) {
  std::vector<ResolvedPair> pairs;
  const auto add_pairs = [&](const Format& format) {
    const ArmChoice first =
        at_place(claim.baseline_place, [&] { return choose_arm(baseline, format, context); });
    for (ArmChoice& second : resolve_at(claim.candidate_place, candidate, format, context))
      pairs.push_back({first, std::move(second), baseline});
  };
  const Format* first = named_format(baseline, claim.baseline_place, context);
  const Format* second = named_format(candidate, claim.candidate_place, context);
  at_place(claim.candidate_place, [&] {
    if (first == nullptr || second == nullptr || first == second) return;
    throw InputError(fmt::format("{} and {} are of different formats, so they do different work",
                                 baseline.text(), candidate.text()));
  });
  if (first != nullptr || second != nullptr) {
    add_pairs(first != nullptr ? *first : *second);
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
  std::erase_if(pairs, [](const ResolvedPair& pair) {
    return pair.baseline.lacks_format || pair.candidate.lacks_format;
  });
  if (pairs.empty()) add_pairs(*formats.front());
  return pairs;
}

// Whether another of the rivals runs the same code on every matrix of the claim's cells.
bool is_redundant(const ArmChoice& rival, const std::set<ArmId>& rivals, const ClaimSpec& claim) {
  std::vector<const Format*> formats = {rival.format};
  if (std::ranges::count(claim.levels, Level::kModel) > 0) {
    const auto is_file = [](const std::string& name) { return !find_shape(name); };
    if (std::ranges::any_of(claim.model.names, is_file)) return false;
    formats.push_back(find_format(claim.model.rest_format));
    for (const auto& [name, share] : claim.model.expert_formats)
      formats.push_back(find_format(name));
  }
  const std::optional<ArmId> other = rival.kind->equivalent(rival, formats);
  return other && rivals.contains(*other);
}

// Pairs without their candidates. Rivals that lack the format are left out, unless all do.
std::vector<ResolvedPair> rivals_in(const Format& format, const ClaimSpec& claim,
                                    const ArmContext& context) {
  std::vector<ResolvedPair> rivals;
  std::set<ArmId> ids;
  for (const ArmId& typed : claim.baselines) {
    const ArmKind& kind = kind_of(typed);
    const Format* named = kind.named_format(typed, context);
    if (named != nullptr && named != &format && !kind.own_engine()) {
      throw InputError(
          fmt::format("{} is not of {}, and only a ggml build may be a rival in another format",
                      typed.text(), format.name));
    }
    for (ArmChoice& rival : kind.resolve(typed, named != nullptr ? *named : format, context)) {
      if (ids.insert(rival.info.id).second) rivals.push_back({std::move(rival), {}, typed});
    }
  }
  std::erase_if(rivals,
                [&](const ResolvedPair& each) { return is_redundant(each.baseline, ids, claim); });
  const auto lacks_format = [](const ResolvedPair& each) { return each.baseline.lacks_format; };
  if (!std::ranges::all_of(rivals, lacks_format)) std::erase_if(rivals, lacks_format);
  return rivals;
}

}  // namespace

std::vector<ResolvedPair> claim_pairs(const ClaimSpec& claim, const ArmId& candidate,
                                      const ArmContext& context, const FilePaths& files) {
  std::vector<ResolvedPair> pairs;
  for (const ArmId& baseline : claim.baselines)
    std::ranges::move(pairs_of(claim, baseline, candidate, context, files),
                      std::back_inserter(pairs));
  return pairs;
}

std::vector<ResolvedPair> target_pairs(const ClaimSpec& claim, const ArmId& candidate,
                                       const ArmContext& context, const FilePaths& files) {
  std::vector<const Format*> formats;
  formats.reserve(claim.formats.size());
  for (const std::string& name : claim.formats) formats.push_back(&parse_format(name));
  if (const Format* named = named_format(candidate, claim.candidate_place, context))
    formats = {named};
  if (formats.empty()) formats = formats_in_play(claim, files);

  std::vector<ResolvedPair> pairs;
  for (const Format* format : formats) {
    const std::vector<ResolvedPair> rivals =
        at_place(claim.baseline_place, [&] { return rivals_in(*format, claim, context); });
    for (const ArmChoice& arm : resolve_at(claim.candidate_place, candidate, *format, context)) {
      for (const ResolvedPair& rival : rivals) pairs.emplace_back(rival).candidate = arm;
    }
  }
  return pairs;
}

bool has_kernel_arm(const ClaimSpec& claim) {
  const auto has_own = [](const ArmId& id) { return kind_of(id).own_engine(); };
  return !std::ranges::all_of(claim.baselines, has_own) ||
         !std::ranges::all_of(claim.candidates, has_own);
}

}  // namespace tb
