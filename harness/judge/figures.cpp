#include "judge/figures.h"

#include <fmt/core.h>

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

std::string verdict_text(const CellVerdict& cell) {
  const std::string verdict = cell.has_flag("same_code") ? "same code" : name_of(cell.verdict);
  return cell.ratio ? ratio_figure(*cell.ratio) + "x " + verdict : verdict;
}

std::string interval_text(const CellVerdict& cell) {
  if (!cell.interval) return {};
  return fmt::format("[{}, {}]", ratio_figure((*cell.interval)[0]),
                     ratio_figure((*cell.interval)[1]));
}

std::string roof_share_text(double share, const std::string& roof) {
  return fmt::format("{} the {} roof", share > 1 ? "above" : percent_figure(share) + " of", roof);
}

}  // namespace tb
