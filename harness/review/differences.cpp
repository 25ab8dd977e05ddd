#include "review/differences.h"

#include <algorithm>

#include "support/random.h"

namespace tb {
namespace {

uint64_t vector_change(const Execution& before, const Execution& after, const std::string& name) {
  const auto hash_in = [&](const Execution& each) {
    return each.code.contains(name) ? each.code.at(name).vector : 0;
  };
  return hash_in(before) == hash_in(after) ? 0 : derive_seed(hash_in(before), "", hash_in(after));
}

std::set<uint32_t> products_of(const Execution& execution) {
  std::set<uint32_t> kinds;
  for (const auto& [name, hash] : execution.code)
    kinds.insert(hash.products.begin(), hash.products.end());
  return kinds;
}

// A block repeats what the probes of its products and of its activation show, so it counts only
// for what is its own: an op that fuses them.
void drop_explained_blocks(std::vector<Difference>& differences) {
  std::set<std::string> explained;
  for (const Difference& each : differences) {
    if (each.probe.route == Probe::Route::kBlock) continue;
    for (const auto& [name, change] : each.functions) explained.insert(name);
  }
  const auto is_block = [](const Difference& each) {
    return each.probe.route == Probe::Route::kBlock;
  };
  const bool any_other = !std::ranges::all_of(differences, is_block);
  std::erase_if(differences, [&](const Difference& each) {
    const auto is_explained = [&](const auto& function) {
      return explained.contains(function.first);
    };
    return is_block(each) && any_other && std::ranges::all_of(each.functions, is_explained);
  });
}

}  // namespace

BuildPair::BuildPair(const Side& baseline, const Side& patched)
    : baseline_(baseline),
      patched_(patched),
      baseline_code_(*baseline.build),
      patched_code_(*patched.build),
      changed_(differing_functions(baseline_code_.functions, patched_code_.functions)) {}

ProbeComparison BuildPair::compare(std::span<const Probe> probes) const {
  Child first = start_probes(baseline_, baseline_code_, probes);
  Child second = start_probes(patched_, patched_code_, probes);
  ProbeComparison comparison;
  for (const Probe& probe : probes) {
    const Execution before = next_execution(first);
    const Execution after = next_execution(second);
    comparison.set_up.insert(after.set_up.begin(), after.set_up.end());
    if (!before.failure.empty() && !after.failure.empty()) {
      comparison.failed.insert(probe.op() + " " + probe.workload.format);
      continue;
    }
    ++comparison.compared;
    const bool both_ran = before.failure.empty() && after.failure.empty();
    Difference difference{.probe = probe, .repeatable = !both_ran || !before.output.empty()};
    difference.crashes = !both_ran;
    difference.same_results = both_ran && before.output == after.output;
    for (const auto& [name, hash] : after.code) comparison.executed.insert(name);
    // Threads race for work, so they take other branches each time even in the same code.
    const bool is_certain = both_ran && probe.workload.threads == 1;
    difference.same_arithmetic = !is_certain || products_of(before) == products_of(after);
    for (const std::string& name : differing_functions(before.code, after.code)) {
      if (is_certain || changed_.contains(name))
        difference.functions[name] = vector_change(before, after, name);
    }
    if (!difference.functions.empty() || !difference.same_results)
      comparison.differences.push_back(std::move(difference));
  }
  drop_explained_blocks(comparison.differences);
  return comparison;
}

}  // namespace tb
