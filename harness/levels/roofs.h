// The most that this machine can read, and multiply.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "levels/workload.h"
#include "machine/memory.h"

namespace tb {

struct BandwidthRoof {
  Regime regime = Regime::kDram;
  int threads = 1;
  Placement placement = Placement::kSpread;
  double gb_s = 0;
};

// Of one core.
struct ComputeRoof {
  std::string tier;
  std::string sequence;
  double gmac_s = 0;
};

struct Roofs {
  std::vector<BandwidthRoof> bandwidth;
  std::vector<ComputeRoof> compute;
};

// The CPUs that a workload's threads take.
std::vector<int> cpus_for(int threads, Placement placement);

// Doubles the ring until reading it gets no slower: a ring not far beyond the caches reads too
// fast.
size_t measure_dram_bytes();

// One roof for each regime that the machine has.
std::vector<BandwidthRoof> measure_bandwidth(int threads, Placement placement, size_t dram_bytes,
                                             Arena& arena);

// Every sequence of every usable tier.
std::vector<ComputeRoof> measure_compute();

}  // namespace tb
