// Paired sampling: every round times each arm once, in random order. Where calls are long, the arms
// take turns within them.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "arms/arm.h"
#include "levels/trial.h"

namespace tb {

// Short samples are what makes pairs alike: the machine's speed drifts within tens of milliseconds.
inline constexpr double kSampleSeconds = 1e-3;
inline constexpr int kMostRounds = 30;
inline constexpr int kFewestRounds = 3;  // the least for which a median ignores an outlier

struct Sampling {
  double seconds_per_arm = 0;  // long samples get fewer rounds, to stay near this
  uint64_t seed = 0;
  void (*on_arm)(int) = [](int) {};  // told which arm is about to run, or -1
  std::vector<std::string> events;   // to count
  std::set<int> spared_the_check;    // the arms whose output this pass does not check
  std::set<int> profiled;            // the arms that are timed by op too
};

// The further samples that a warm-up takes to find the length of a call.
int calibration_calls(double call_seconds);

// The rounds that fit when one takes `round_seconds` for all the arms together.
int rounds_within(double seconds, double round_seconds);

// The parts in which to pair calls, of which the quickest arm's takes `call_seconds`. A pair errs
// about as much whether it is short or long, so parts make up for the rounds that are missing.
int parts_per_call(int rounds, double call_seconds, double eviction_seconds);

// Null arms are left out. The rest load in random order, so none always gets the same memory.
// Outputs are checked after the last round. Throws ArmFault, for the arm that `on_arm` last named.
std::vector<ArmSamples> sample_paired(Trial& trial, std::span<Arm* const> arms,
                                      const Sampling& sampling);

}  // namespace tb
