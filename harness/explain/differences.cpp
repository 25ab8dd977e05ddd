#include "explain/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/text.h"

namespace tb {
namespace {

constexpr double kLeastShare = 0.02;         // of the cycles to issue all of an arm's instructions
constexpr double kLeastStalledLoads = 0.02;  // per 32 weights
constexpr size_t kMostSentences = 4;
constexpr double kSameSpeed = 1.03;

// A way to lose time: its cycles in one arm, and what to say of an arm that has more than another.
struct Factor {
  std::function<double(const Tally&)> cycles;
  std::function<std::string(const Tally& more, const Tally& less)> describe;
};

template <class Key>
Amount amount_in(const std::map<Key, Amount>& amounts, Key key) {
  return amounts.contains(key) ? amounts.at(key) : Amount{};
}

Amount wasted(const Tally& tally, Waste waste) { return amount_in(tally.waste, waste); }

// By which dependencies in registers exceed what the ports need.
double waiting_cycles(const Tally& tally) {
  return std::max(tally.chain.in_registers - tally.port_cycles, 0.0);
}

// Likewise for dependencies through memory.
double forwarding_cycles(const Tally& tally) {
  return std::max(tally.chain.all - tally.port_cycles, 0.0) - waiting_cycles(tally);
}

bool has_stalls(const Tally& tally) { return tally.stalled_loads > kLeastStalledLoads; }

// A sum of single floats is one chain by its nature.
bool chain_follows_from_sums(const Tally& tally) {
  return tally.chain_is_scalar &&
         wasted(tally, Waste::kHorizontalSum).cycles > kLeastShare * tally.all.cycles;
}

// The one by which `more` exceeds `less` the most.
std::string leading_mnemonic(const Amount& more, Amount less) {
  return std::ranges::max_element(
             more.mnemonics, {},
             [&](const auto& each) { return each.second - less.mnemonics[each.first]; })
      ->first;
}

Factor spills() {
  return {[](const Tally& t) {
            return wasted(t, Waste::kSpill).cycles + wasted(t, Waste::kReload).cycles +
                   (has_stalls(t) ? 0 : forwarding_cycles(t));
          },
          [](const Tally& more, const Tally& less) {
            return fmt::format(
                "spills registers to the stack: {:.2f} spills and {:.2f} reloads per 32 weights, "
                "against {:.2f} and {:.2f}",
                more.arm.spills_per_32_weights, more.arm.reloads_per_32_weights,
                less.arm.spills_per_32_weights, less.arm.reloads_per_32_weights);
          }};
}

Factor stalled_loads() {
  return {[](const Tally& t) { return has_stalls(t) ? forwarding_cycles(t) : 0; },
          [](const Tally& more, const Tally& less) {
            return fmt::format(
                "loads what it has just stored in pieces, so store forwarding fails: {:.2f} loads "
                "per 32 weights, against {:.2f}",
                more.stalled_loads, less.stalled_loads);
          }};
}

Factor waste_of(Waste waste, const char* what) {
  return {[=](const Tally& t) {
            const bool waits = waste == Waste::kHorizontalSum && chain_follows_from_sums(t);
            return wasted(t, waste).cycles + (waits ? waiting_cycles(t) : 0);
          },
          [=](const Tally& more, const Tally& less) {
            return fmt::format("{}: {:.2f} instructions per 32 weights, against {:.2f}", what,
                               wasted(more, waste).count, wasted(less, waste).count);
          }};
}

Factor dependencies() {
  return {[](const Tally& t) { return chain_follows_from_sums(t) ? 0 : waiting_cycles(t); },
          [](const Tally& more, const Tally& less) {
            return fmt::format(
                "waits for a dependency chain through {}: {:.2f} cycles per 32 weights where its "
                "ports need {:.2f}, against a chain of {:.2f}",
                more.chain_mnemonic, more.chain.in_registers, more.port_cycles,
                less.chain.in_registers);
          }};
}

Factor split_loads() {
  return {[](const Tally& t) { return t.split_cycles; },
          [](const Tally& more, const Tally& less) {
            return fmt::format(
                "has loads that split cache lines: {:.2f} per 32 weights, against {:.2f}",
                more.arm.split_loads_per_32_weights, less.arm.split_loads_per_32_weights);
          }};
}

Factor instructions_of(InstructionClass kind) {
  return {
      [=](const Tally& t) { return amount_in(t.rest, kind).cycles; },
      [=](const Tally& more, const Tally& less) {
        const Amount own = amount_in(more.rest, kind);
        const Amount other = amount_in(less.rest, kind);
        return fmt::format(
            "spends more on {} instructions, above all {}: {:.2f} per 32 weights, against {:.2f}",
            replaced(name_of(kind), "_", " "), leading_mnemonic(own, other), own.count,
            other.count);
      }};
}

std::vector<Factor> all_factors() {
  std::vector factors = {
      spills(),
      waste_of(Waste::kHorizontalSum, "has a horizontal sum in its loop"),
      dependencies(),
      waste_of(Waste::kScalarHalf, "has scalar F16 conversion, one value at a time"),
      split_loads(),
      stalled_loads()};
  for (const InstructionClass kind : all_values<InstructionClass>())
    factors.push_back(instructions_of(kind));
  return factors;
}

}  // namespace

std::vector<std::string> differences_between(const Tally& baseline, const Tally& candidate) {
  const bool baseline_is_slower = baseline.arm.gmac_s * kSameSpeed < candidate.arm.gmac_s;
  const Tally& slower = baseline_is_slower ? baseline : candidate;
  const Tally& faster = baseline_is_slower ? candidate : baseline;
  const double least = kLeastShare * std::min(slower.all.cycles, faster.all.cycles);
  std::multimap<std::pair<bool, double>, std::string, std::greater<>> found;
  for (const Factor& factor : all_factors()) {
    const double cycles = factor.cycles(slower) - factor.cycles(faster);
    if (std::fabs(cycles) <= least) continue;
    const Tally& more = cycles > 0 ? slower : faster;
    const Tally& less = cycles > 0 ? faster : slower;
    std::string sentence =
        fmt::format("{} {} in {}", more.arm.id, factor.describe(more, less), less.arm.id);
    if (!more.arm.limit.empty())
      sentence += fmt::format(" (up to {:.2f} of its {:.2f} cycles)",
                              std::min(std::fabs(cycles), more.arm.cycles_per_32_weights),
                              more.arm.cycles_per_32_weights);
    found.emplace(std::pair(cycles > 0, std::fabs(cycles)), sentence + ".");
  }
  std::vector<std::string> sentences;
  for (const auto& [size, sentence] : found) {
    if (sentences.size() < kMostSentences) sentences.push_back(sentence);
  }
  if (!sentences.empty()) return sentences;
  if (slower.all.mnemonics == faster.all.mnemonics)
    return {"Nothing differs: both execute the same instructions, equally often."};
  return {fmt::format(
      "They execute other instructions, but no class of them differs by {:.0f}% of the cycles.",
      100 * kLeastShare)};
}

}  // namespace tb
