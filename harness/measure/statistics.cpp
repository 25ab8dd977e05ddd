#include "measure/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tb {
namespace {

// P(|T| < t), by the finite series in the angle atan(t / sqrt(n)) that whole n allow.
double t_central_probability(double angle, int n) {
  const double cosine = std::cos(angle);
  const bool odd = n % 2 == 1;
  double series = 0;
  double term = odd ? cosine : 1;
  for (int power = odd ? 1 : 0; power <= n - 2; power += 2) {
    series += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * series) : std::sin(angle) * series;
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double t_critical(int degrees_of_freedom, double error_rate) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (t_central_probability(middle, degrees_of_freedom) < 1 - error_rate ? low : high) = middle;
  }
  return std::sqrt(degrees_of_freedom) * std::tan(low);
}

double error_rate_after(int passes, int planned_passes) {
  for (const Look& look : kLooks) {
    if (passes <= look.planned_passes * planned_passes) return look.error_rate;
  }
  return kLooks.back().error_rate;
}

double median_log_ratio(std::span<const double> baseline, std::span<const double> candidate) {
  std::vector<double> ratios(baseline.size());
  std::ranges::transform(baseline, candidate, ratios.begin(),
                         [](double b, double c) { return std::log(b / c); });
  return median(std::move(ratios));
}

std::optional<Ratio> ratio_over_passes(std::span<const double> log_ratios, double error_rate) {
  const auto passes = static_cast<int>(log_ratios.size());
  if (passes < 2) return std::nullopt;
  const double mean = std::reduce(log_ratios.begin(), log_ratios.end()) / passes;
  double squares = 0;
  for (const double value : log_ratios) squares += (value - mean) * (value - mean);
  const double margin =
      t_critical(passes - 1, error_rate) * std::sqrt(squares / (passes - 1) / passes);
  return Ratio{std::exp(mean), std::exp(mean - margin), std::exp(mean + margin)};
}

std::array<double, 2> wilson_interval(int count, int total) {
  if (total == 0) return {0, 1};
  constexpr double kZ = 1.959964;
  const double n = total;
  const double centre = (count + kZ * kZ / 2) / (n + kZ * kZ);
  const double margin = kZ * std::sqrt(count * (n - count) / n + kZ * kZ / 4) / (n + kZ * kZ);
  return {count == 0 ? 0 : centre - margin, count == total ? 1 : centre + margin};
}

}  // namespace tb
