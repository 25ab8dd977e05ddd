// The most that this machine can read, and multiply.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "levels/workload.h"
#include "machine/memory.h"
#include "machine/thread_pool.h"

namespace tb {

struct BandwidthRoof {
  Regime regime = Regime::kDram;
  int threads = 1;
  Placement placement = Placement::kSpread;
  double gb_s = 0;
  bool exceeded = false;  // by a proven kernel of the run; found when judging, and not stored
};

// Of one core. A step is the sequence once, and a chain is the steps through one accumulator.
struct ComputeRoof {
  std::string tier;
  std::string sequence;
  double gmac_s = 0;

  // All 0 where no single chain was measured.
  double chain_gmac_s = 0;
  double step_cycles = 0;     // per step, in independent chains
  double latency_cycles = 0;  // per step, in a single chain

  bool exceeded = false;  // as in BandwidthRoof

  // The fewest independent chains that reach 95% of the roof.
  [[nodiscard]] int chains() const;
};

// The calibrated clock of a core while this many threads are busy.
struct ClockRate {
  int threads = 1;
  Placement placement = Placement::kSpread;
  double ghz = 0;
};

struct Roofs {
  std::vector<BandwidthRoof> bandwidth;
  std::vector<ComputeRoof> compute;
  std::vector<ClockRate> clocks;
};

// Doubles the ring until reading it gets no slower: a ring not far beyond the caches reads too
// fast.
size_t measure_dram_bytes();

// Each of `slowdowns` is a time in the doubled ring over the time just after it in the single one.
bool falls_clearly(std::span<const double> slowdowns);

// Nothing if the machine lacks the regime.
std::optional<BandwidthRoof> measure_regime(Regime regime, int threads, Placement placement,
                                            size_t dram_bytes, Arena& arena);

// The DRAM roof of the pool's threads at this moment. It takes its ring from the arena as it is.
double measure_dram_gb_s(size_t dram_bytes, ThreadPool& pool, Arena& arena);

// One roof for each regime that the machine has.
std::vector<BandwidthRoof> measure_bandwidth(int threads, Placement placement, size_t dram_bytes,
                                             Arena& arena);

// Every sequence of every usable tier.
std::vector<ComputeRoof> measure_compute();

// Nothing if the threads span core classes, whose clocks differ.
std::optional<ClockRate> measure_clock(int threads, Placement placement);

struct Team {
  int threads = 1;
  Placement placement = Placement::kSpread;
  auto operator<=>(const Team&) const = default;
};

// The compute roofs, and each team's bandwidth and clock.
Roofs measure_roofs(std::span<const Team> teams, size_t dram_bytes, Arena& arena);

}  // namespace tb
