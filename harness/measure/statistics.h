// From paired samples to a ratio and its interval. Pure functions.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace tb {

// Of at least one value.
double median(std::vector<double> values);

// The 97.5th percentile of Student's t.
double t_critical(int degrees_of_freedom);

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
std::optional<Ratio> ratio_over_passes(std::span<const double> log_ratios);

// The 95% Wilson interval of a rate, which unlike the normal one holds near 0 and 1.
std::array<double, 2> wilson_interval(int count, int total);

}  // namespace tb
