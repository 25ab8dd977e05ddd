#include "measure/cross_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "levels/regimes.h"
#include "levels/roofs.h"
#include "machine/affinity.h"
#include "machine/likwid.h"
#include "machine/memory_policy.h"
#include "measure/statistics.h"
#include "support/error.h"
#include "support/files.h"

namespace tb {
namespace {

class LikwidFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// likwid-bench takes the first CPUs that it is allowed, and would otherwise take SMT siblings. With
// -W each thread touches its own part of the memory first, where -w would put all on one node.
double likwid_gb_s(const std::string& kernel, const Binding& binding, size_t bytes) {
  constexpr double kTimeLimit = 120;
  std::vector<int> cpus = binding.cpus;
  const BoundMemory memory(binding.nodes);
  const auto choose_cpus = [&] {
    if (!set_affinity(cpus)) throw_system_error("cannot choose its CPUs");
  };
  const ChildOutput output = run_program({"likwid-bench", "-t", kernel, "-i", "10", "-W",
                                          fmt::format("N:{}kB:{}", bytes / 1000, cpus.size())},
                                         {.read_errors = true, .prepare = choose_cpus}, kTimeLimit);
  const std::optional<BenchReading> reading = parse_likwid_bench(output.lines);
  if (!output.exit.ok() || !reading) throw LikwidFailed("likwid-bench " + likwid_complaint(output));
  std::ranges::sort(cpus);
  if (reading->cpus != cpus) throw LikwidFailed("likwid-bench ran on other CPUs than ours");
  return reading->gb_s;
}

LikwidComparison compare_in_turn(const std::string& kernel, int threads, size_t bytes, int turns,
                                 Arena& arena) {
  std::vector<double> ours(turns);
  std::vector<double> theirs(turns);
  std::vector<double> ratios(turns);
  for (int turn = 0; turn < turns; ++turn) {
    const auto roof = measure_regime(Regime::kDram, {threads}, bytes, arena);
    if (!roof) throw LikwidFailed("there is too little memory for a dram ring");
    ours[turn] = roof->gb_s;
    theirs[turn] = likwid_gb_s(kernel, binding_of({threads}), dram_ring_bytes(bytes, {threads}));
    ratios[turn] = ours[turn] / theirs[turn];
  }
  return {threads, median(ours), median(theirs), median(ratios)};
}

}  // namespace

CrossCheck cross_check_dram(const std::vector<int>& thread_counts, size_t dram_bytes, int turns,
                            Arena& arena) {
  CrossCheck check{.kernel = widest_load_kernel(host_cpu())};
  if (find_program("likwid-bench").empty()) {
    check.reason = "likwid-bench is not installed";
    return check;
  }
  check.comparisons.reserve(thread_counts.size());
  try {
    for (const int threads : thread_counts)
      check.comparisons.push_back(compare_in_turn(check.kernel, threads, dram_bytes, turns, arena));
  } catch (const LikwidFailed& failure) {
    check.reason = failure.what();
  }
  return check;
}

}  // namespace tb
