// From paired samples to a ratio and its interval. Pure functions.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace tb {

// Of at least one value.
double median(std::vector<double> values);

inline constexpr double kErrorRate = 0.05;

// What Student's t exceeds in size with that probability.
double t_critical(int degrees_of_freedom, double error_rate = kErrorRate);

// A cell that is undecided gets further passes, and is then looked at again. Each look may err, so
// the looks share out the error rate. Their intervals then all hold together in 95% of runs,
// whenever and for whatever reason the measuring stops.
struct Look {
  int planned_passes;  // how many times the planned passes it comes after
  double error_rate;
};
inline constexpr std::array<Look, 3> kLooks = {{{1, 0.03}, {2, 0.01}, {4, 0.01}}};

// That of the look which comes after `passes`, or next.
double error_rate_after(int passes, int planned_passes);

// One pass's estimate. Each round is its own pair, which cancels the machine's drift; the median
// ignores the rounds that were preempted, where a mean would lose half its power.
double median_log_ratio(std::span<const double> baseline, std::span<const double> candidate);

struct Ratio {
  double value = 1;
  double low = 1;  // the 95% interval
  double high = 1;
};

// Passes are the unit because a process's memory layout biases all of its rounds alike.
// Nothing with fewer than two.
std::optional<Ratio> ratio_over_passes(std::span<const double> log_ratios,
                                       double error_rate = kErrorRate);

// The 95% Wilson interval of a rate, which unlike the normal one holds near 0 and 1.
std::array<double, 2> wilson_interval(int count, int total);

}  // namespace tb
