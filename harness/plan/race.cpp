#include "plan/race.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "arms/variant/variant_kind.h"
#include "machine/description.h"
#include "plan/dispatch.h"
#include "plan/rehearsal.h"
#include "variants/registry.h"

namespace tb {
namespace {

// A challenger that loses at `kernel` is never named, so a short timing at that level can rule out
// most. The margin allows for that timing's error, and for its smaller shape.
constexpr double kLeastRehearsedSpeed = 0.7;
constexpr int kRehearsals = 3;

// The prompt is as long as that of a default `ab`, since the faster kernel depends on the batch.
constexpr std::string_view kRaceSettings =
    "description = 'Does any variant beat the one that dispatch picks?'\n"
    "quality.tokens = 8\n"
    "model.pp = 256\n";
// For the quick budget, in place of its own longer ones: a race has many arms in every cell.
constexpr std::string_view kShortSamples = "gemm.seconds = 0.3\nmodel.seconds = 0.3\n";

// The fastest of several, since a disturbance can only slow an arm down. Zero if it crashes.
ArmSpeed top_speed(const Variant& variant) {
  ArmSpeed top;
  for (int i = 0; i < kRehearsals; ++i) {
    const Rehearsal rehearsal = rehearse(variant_kind().arm_of(variant));
    if (rehearsal.failure != Failure::kNone) {
      fmt::print(stderr, "{} {}\n", variant.id, rehearsal.reason);
      return {};
    }
    for (const auto& [phase, speed] : rehearsal.speed) top[phase] = std::max(top[phase], speed);
  }
  return top;
}

std::string variant_to_beat(const Format& format, bool only_exact) {
  if (!only_exact) return best_variant(format).id;
  const MachineName here = name_machine(describe_host(disabled_tiers()));
  for (const Dispatched& each : dispatch_order(here, std::string(format.name))) {
    if (each.exactness == Exactness::kExact) return each.id;
  }
  return resolve_variant({.kernel = "ref"}, format).id;
}

std::string race_claims(const Format& format, std::span<const Phase> phases, bool only_exact) {
  const std::string baseline = variant_to_beat(format, only_exact);
  std::vector<const Variant*> variants;
  std::map<std::string, ArmSpeed> speeds;
  for (const Variant& variant : all_variants()) {
    if (variant.format != &format || variant.kernel == nullptr) continue;
    if (only_exact && variant.exactness != TB_EXACT) continue;
    speeds[variant.id] = top_speed(variant);
    if (variant.id != baseline && !speeds[variant.id].empty()) variants.push_back(&variant);
  }
  if (variants.empty()) return {};
  std::map<Phase, std::vector<std::string>> shortlists;
  std::vector<std::string> favourites;
  for (const Phase phase : phases) {
    const double to_beat = std::max(speeds[baseline][phase], 1.0);
    std::vector<Challenger> challengers;
    challengers.reserve(variants.size());
    for (const Variant* variant : variants) {
      challengers.push_back({variant->id, speeds[variant->id][phase] / to_beat,
                             variant->exactness == TB_REQUANTIZED});
    }
    shortlists[phase] = shortlist(challengers);
    const std::string& first = shortlists[phase].front();
    const bool near = speeds[first][phase] >= kLeastRehearsedSpeed * to_beat;
    if (near) favourites.push_back(first);
  }
  // To become `best`, a variant must be no slower in the other phase.
  std::string text;
  for (auto& [phase, ids] : shortlists) {
    for (const std::string& favourite : favourites) {
      if (std::ranges::count(ids, favourite) == 0) ids.push_back(favourite);
    }
    text += fmt::format("\n[[claim]]\nbaseline = '{}'\ncandidate = ['{}']\nphases = '{}'\n",
                        baseline, fmt::join(ids, "', '"), name_of(phase));
  }
  return text;
}

}  // namespace

std::vector<std::string> shortlist(std::vector<Challenger> challengers) {
  std::ranges::sort(challengers, std::greater(), &Challenger::speed);
  std::map<bool, int> places = {{false, 2}, {true, 1}};  // by whether it is requantized
  std::vector<std::string> ids;
  for (const Challenger& each : challengers) {
    if (!ids.empty() && each.speed < kLeastRehearsedSpeed) break;
    if (places[each.requantized]-- > 0) ids.push_back(each.id);
  }
  return ids;
}

Scenario plan_race(std::span<const Format* const> formats, std::span<const Phase> phases,
                   bool only_exact, Budget budget) {
  std::string claims;
  for (const Format* format : formats) {
    fmt::print(stderr, "Choosing the contenders for {}\n", format->name);
    claims += race_claims(*format, phases, only_exact);
  }
  if (claims.empty()) throw InputError("no two variants of one format can run here");
  return parse_scenario(fmt::format("budget = '{}'\n{}{}{}", name_of(budget), kRaceSettings,
                                    budget == Budget::kQuick ? kShortSamples : "", claims),
                        "recommend.toml");
}

}  // namespace tb
