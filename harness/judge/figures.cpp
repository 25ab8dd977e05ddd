#include "judge/figures.h"

#include <fmt/format.h>

namespace tb {
namespace {

// With `decimals`, and one more for each power of ten by which the value is under `from`.
std::string with_decimals(double value, int decimals, double from) {
  constexpr int kMostDecimals = 6;
  double scaled = value;
  for (; scaled < from && decimals < kMostDecimals; ++decimals) scaled *= 10;
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::string ratio_figure(double ratio) { return with_decimals(ratio, 2, 0.1); }

std::string speed_figure(double speed) { return with_decimals(speed, 1, 10); }

std::string percent_figure(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string subject_text(const ClaimVerdict& claim) {
  return claim.format == kAllFormats ? "whole model" : claim.op + " " + claim.format;
}

std::string verdict_text(const CellVerdict& cell) {
  const std::string verdict = cell.has_flag("same_code") ? "same code" : name_of(cell.verdict);
  return cell.ratio ? ratio_figure(*cell.ratio) + "x " + verdict : verdict;
}

std::string interval_text(const CellVerdict& cell) {
  if (!cell.interval) return {};
  return fmt::format("[{}, {}]", ratio_figure((*cell.interval)[0]),
                     ratio_figure((*cell.interval)[1]));
}

std::array<std::string, 3> paired_speeds(const CellVerdict& cell) {
  const ArmResult& baseline = *cell.baseline_result;
  if (cell.workload.op() != nullptr)
    return {speed_figure(baseline.ns / 1e3), speed_figure(baseline.ns / 1e3 / *cell.ratio), "us"};
  const double speed = baseline.tokens_per_second.value_or(baseline.gmac_s);
  return {speed_figure(speed), speed_figure(speed * *cell.ratio),
          baseline.tokens_per_second ? "tokens/s" : "GMAC/s"};
}

std::string speeds_text(const CellVerdict& cell) {
  if (!cell.ratio) return {};
  const auto [before, after, unit] = paired_speeds(cell);
  return fmt::format("{} -> {} {}", before, after, unit);
}

std::string roof_share_text(double share, const std::string& roof) {
  return fmt::format("{} the {} roof", share > 1 ? "above" : percent_figure(share) + " of", roof);
}

}  // namespace tb
