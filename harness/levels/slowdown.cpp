#include "levels/slowdown.h"

#include <algorithm>
#include <cmath>

#include "model/divided_call.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

// Hundreds of clock readings long, and a small part of a sample.
constexpr double kStrideSeconds = 20e-6;
constexpr double kShortestCallSeconds = 20e-9;

double seconds_per_reading(double (*clock)()) {
  constexpr int kClockReadings = 64;
  double least = INFINITY;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const double start = clock();
    for (int i = 1; i < kClockReadings; ++i) clock();
    least = std::min(least, (clock() - start) / kClockReadings);
  }
  return least;
}

}  // namespace

double working_seconds() {
  static const Stopwatch since_first_use;
  return since_first_use.seconds() - suspended_seconds();
}

Slowdown::Slowdown(int percent, double (*clock)())
    : share_(percent / 100.0),
      clock_(clock),
      reading_seconds_(percent > 0 ? seconds_per_reading(clock) : 0),
      calls_until_timed_(percent > 0 ? 1 : INT64_MAX) {}

// Of the two readings around a call, one's worth lies between `start` and `end`.
void Slowdown::pay(double start, double end) {
  const double call = std::max(end - start - reading_seconds_, kShortestCallSeconds);
  debt_ += share_ * call * static_cast<double>(stride_) - 2 * reading_seconds_;
  double now = end;
  while (now - end < debt_) now = clock_();
  // Being preempted while spinning must not pay for the calls to come.
  debt_ = std::max(debt_ - (now - end), -2 * reading_seconds_);
  calls_until_timed_ = stride_ = std::max(std::lround(kStrideSeconds / call), 1L);
}

}  // namespace tb
