// How figures are written. A ratio and the speeds beside it keep enough digits to agree.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <string>
#include "judge/verdicts.h"

namespace tb {

// "1.31", "0.084", "0.0012".
std::string ratio_figure(double ratio);

// "742.0", "35.6", "0.312".
std::string speed_figure(double speed);

// "93%".
std::string percent_figure(double share);

// "a, b, c, d and 9 more".
template <class Names>
std::string some_of(const Names& names) {
  constexpr size_t kMost = 4;
  if (names.size() <= kMost + 1) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more",
                     fmt::join(names.begin(), std::next(names.begin(), kMost), ", "),
                     names.size() - kMost);
}

// "[1.77, 1.85]", or nothing.
std::string interval_text(const CellVerdict& cell);

// What a claim of a review is about: "MUL_MAT q6_k", "whole model".
std::string subject_text(const ClaimVerdict& claim);

// "1.31x win", "0.99x same code", "not_run".
std::string verdict_text(const CellVerdict& cell);

// "410 -> 742 tokens/s", or nothing: the baseline's speed, and the ratio's multiple of it. The
// candidate's own median would lose the pairing, and with it the agreement with the ratio.
std::string speeds_text(const CellVerdict& cell);

// The same as {"410", "742", "tokens/s"}. An op has times instead. The cell has a ratio.
std::array<std::string, 3> paired_speeds(const CellVerdict& cell);

// "93% of the dram roof", or "above the dram roof": a share of over 100% only shows a faulty roof.
std::string roof_share_text(double share, const std::string& roof);

}  // namespace tb
