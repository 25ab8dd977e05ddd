// The most that a machine can read, and multiply.
#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>
#include "records/workload.h"

namespace tb {

struct BandwidthRoof {
  Regime regime = Regime::kDram;
  Team team;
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
  [[nodiscard]] int chains() const {
    const double needed = chain_gmac_s > 0 ? std::ceil(0.95 * gmac_s / chain_gmac_s) : 0;
    // A stored run may hold any two speeds.
    return needed >= 1 && needed <= std::numeric_limits<int>::max() ? static_cast<int>(needed) : 0;
  }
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

}  // namespace tb
