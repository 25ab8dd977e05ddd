#include "levels/roofs.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "machine/clock.h"
#include "support/stopwatch.h"
#include "variants/registry.h"

namespace tb {
namespace {

// A tb_roof named so is the single chain of the roof before the suffix. Its iteration is one step.
constexpr std::string_view kLatencySuffix = "/latency";

// A roof is what the machine can reach, and interference only ever slows a sample.
constexpr int kRoofSamples = 12;

double sample_gmac_s(const tb_roof& roof, int64_t iterations) {
  const Stopwatch stopwatch;
  roof.run(iterations);
  return static_cast<double>(iterations * roof.macs_per_iteration) / stopwatch.seconds() / 1e9;
}

// The clock is sampled between the loops, since wide vectors lower it on some CPUs.
ComputeRoof measure_sequence(const Tier& tier, const tb_roof& independent, const tb_roof* chain) {
  constexpr int64_t kIterations = 100'000;
  constexpr int64_t kChainSteps = 160'000;  // a multiple of the steps that any loop unrolls
  ComputeRoof roof{tier.name, independent.sequence};
  double ghz = 0;
  for (int i = 0; i < kRoofSamples; ++i) {
    roof.gmac_s = std::max(roof.gmac_s, sample_gmac_s(independent, kIterations));
    if (chain == nullptr) continue;
    ghz = std::max(ghz, sample_clock_ghz());
    roof.chain_gmac_s = std::max(roof.chain_gmac_s, sample_gmac_s(*chain, kChainSteps));
  }
  if (chain != nullptr) {
    const auto macs_per_step = static_cast<double>(chain->macs_per_iteration);
    roof.step_cycles = macs_per_step / roof.gmac_s * ghz;
    roof.latency_cycles = macs_per_step / roof.chain_gmac_s * ghz;
  }
  return roof;
}

bool spans_core_classes(const std::vector<int>& cpus) {
  std::set<int> classes;
  for (const LogicalCpu& cpu : host_topology().cpus) {
    if (std::ranges::count(cpus, cpu.id) > 0) classes.insert(cpu.core_class);
  }
  return classes.size() > 1;
}

std::vector<ComputeRoof> measure_compute(const std::optional<NeededRoofs>& only) {
  const ThreadPool pinned(binding_of({}).cpus);
  std::vector<ComputeRoof> roofs;
  for (const Tier& tier : all_tiers()) {
    const tb_module* module = roof_module(tier);
    if (module == nullptr || (only && !only->tiers.contains(tier.name))) continue;
    const std::span loops(module->roofs, module->roof_count);
    for (const tb_roof* loop : loops) {
      const std::string sequence = loop->sequence;
      if (sequence.ends_with(kLatencySuffix)) continue;
      const auto chain =
          std::ranges::find(loops, sequence + std::string(kLatencySuffix), &tb_roof::sequence);
      roofs.push_back(measure_sequence(tier, *loop, chain == loops.end() ? nullptr : *chain));
    }
  }
  return roofs;
}

std::optional<ClockRate> measure_clock(const Team& team) {
  const int threads = team.threads;
  const std::vector<int>& cpus = binding_of(team).cpus;
  if (spans_core_classes(cpus)) return {};
  std::vector<double> ghz(threads);
  ThreadPool(cpus).run([&](int thread) {
    for (int i = 0; i < kRoofSamples; ++i) ghz[thread] = std::max(ghz[thread], sample_clock_ghz());
  });
  return {{threads, team.placement, std::reduce(ghz.begin(), ghz.end()) / threads}};
}

}  // namespace

Roofs measure_roofs(std::span<const Team> teams, size_t dram_bytes, Arena& arena,
                    const std::optional<NeededRoofs>& only) {
  Roofs roofs;
  roofs.compute = measure_compute(only);
  for (const Team& team : teams) {
    for (const Regime regime : all_values<Regime>()) {
      if (regime == Regime::kDram && only && !only->dram_teams.contains(team)) continue;
      if (const auto roof = measure_regime(regime, team, dram_bytes, arena))
        roofs.bandwidth.push_back(*roof);
    }
    // After the reading, which has brought idle cores up to speed.
    const bool known = std::ranges::any_of(roofs.clocks, [&](const ClockRate& clock) {
      return clock.threads == team.threads && clock.placement == team.placement;
    });
    if (const auto clock = known ? std::nullopt : measure_clock(team))
      roofs.clocks.push_back(*clock);
  }
  return roofs;
}

}  // namespace tb
