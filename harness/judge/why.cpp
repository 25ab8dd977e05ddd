#include "judge/why.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "judge/figures.h"
#include "judge/roofline.h"
#include "judge/rules.h"

namespace tb {
namespace {

// A win that keeps less than this share of its log-ratio has faded, even if it is still a win.
constexpr double kKeptByAnUnfadedWin = 0.75;
// A cause must account for this share of the log-ratio that was lost.
constexpr double kExplainedShare = 0.5;
// Loads that feed arithmetic rarely get closer than this to a loop of loads alone.
constexpr double kNearRoof = 0.7;
// A lower share counts where the speed at the level before needs more bandwidth than the roof has.
constexpr double kNearRoofThatMustBind = 0.5;
constexpr double kPredictionTolerance = 0.1;

// The step from a level that won to the next.
struct Fading {
  const CellVerdict& from;
  const CellVerdict& to;
  std::span<const CellVerdict> claim;
  const Roofs& roofs;

  [[nodiscard]] double lost() const { return std::log(*from.ratio / *to.ratio); }

  // Whether `ratio`, which holds with some cause taken away, gives back enough of what was lost.
  [[nodiscard]] bool recovered_by(double ratio) const {
    return std::log(ratio / *to.ratio) >= kExplainedShare * lost();
  }
};

using Finding = std::optional<Explanation>;

double preparation_share(const ArmResult& arm, const std::string& format) {
  return profile_share(arm, {"quantize", format}) + profile_share(arm, {"prepare", format});
}

// The cell's ratio if neither arm spent time on quantizing and preparing activations.
double ratio_without_preparation(const CellVerdict& cell) {
  const std::string& format = cell.workload.format;
  return *cell.ratio * (1 - preparation_share(*cell.baseline_result, format)) /
         (1 - preparation_share(*cell.candidate_result, format));
}

Explanation blame_preparation(const CellVerdict& cell) {
  const std::string& format = cell.workload.format;
  return {Cause::kPreparation,
          fmt::format("activation preparation takes {} of the candidate's time at {} and {} of "
                      "the baseline's; without it the ratio is {}x",
                      percent_figure(preparation_share(*cell.candidate_result, format)),
                      name_of(cell.workload.level()),
                      percent_figure(preparation_share(*cell.baseline_result, format)),
                      ratio_figure(ratio_without_preparation(cell)))};
}

Finding eaten_by_preparation(const Fading& f) {
  // `gemm` already counts preparation, so only a fading from `kernel` can be due to it.
  if (f.from.workload.level() != Level::kKernel || !f.recovered_by(ratio_without_preparation(f.to)))
    return {};
  return blame_preparation(f.to);
}

// Where nothing won, preparation may be what keeps a level that counts it from a tie or a win.
Finding behind_by_preparation(std::span<const CellVerdict* const> chain, double minimum_effect) {
  const CellVerdict& first = *chain.front();
  for (const CellVerdict* cell : chain) {
    if (!rules_out_win(*cell, minimum_effect) || cell->baseline_result->profile.empty()) continue;
    const double lost = -std::log(*cell->ratio);
    const double regained = std::log(ratio_without_preparation(*cell) / *cell->ratio);
    const bool measurable = (*cell->interval)[1] < 1 || regained >= std::log1p(minimum_effect);
    // A loss that a shallower level already shows has another cause.
    const bool inherited = cell != &first && first.verdict == Verdict::kLoss &&
                           -std::log(*first.ratio) >= kExplainedShare * lost;
    if (measurable && !inherited && regained >= kExplainedShare * lost)
      return blame_preparation(*cell);
  }
  return {};
}

// Against a build, which has kernels for formats that our engine runs on plain code. `expected` is
// the ratio that the cell falls short of.
Finding slowed_by_plain_code(const CellVerdict& cell, double expected) {
  const double share = profile_share(*cell.candidate_result, {"plain"});
  if (!cell.baseline_result->profile.empty() || *cell.ratio >= expected ||
      -std::log1p(-share) < kExplainedShare * std::log(expected / *cell.ratio)) {
    return {};
  }
  return Explanation{Cause::kPlainCode,
                     fmt::format("the candidate spends {} of its time on formats without a kernel",
                                 percent_figure(share))};
}

Finding lost_to_plain_code(const Fading& f) { return slowed_by_plain_code(f.to, *f.from.ratio); }

Finding diluted(const Fading& f) {
  const bool by_op = !f.to.workload.engine().empty() && f.to.replaced_share;
  if (f.to.baseline_result->profile.empty() && !by_op) return {};
  const double share = by_op
                           ? *f.to.replaced_share
                           : profile_share(*f.to.baseline_result, {.format = f.to.workload.format});
  const double predicted = f.to.predicted_ratio.value_or(amdahl(share, *f.from.ratio));
  const bool close = prediction_holds(predicted, *f.to.ratio);
  if (!close || std::log(*f.from.ratio / predicted) < kExplainedShare * f.lost()) return {};
  return Explanation{
      Cause::kAmdahl,
      fmt::format("diluted: {} products are {} of the baseline's time, so {:.2f}x at "
                  "{} predicts {:.2f}x (measured {:.2f}x)",
                  f.to.workload.format, percent_figure(share), *f.from.ratio,
                  name_of(f.from.workload.level()), predicted, *f.to.ratio)};
}

Finding at_bandwidth_roof(const CellVerdict& cell, const Roofs& roofs, double least = kNearRoof) {
  const BandwidthRoof roof = regime_roof(roofs, cell.workload);
  if (roof.gb_s == 0 || roof.exceeded) return {};
  const double candidate = streaming_gb_s(*cell.candidate_result) / roof.gb_s;
  if (candidate < least) return {};
  return Explanation{
      Cause::kBandwidth,
      fmt::format("the candidate streams at {} of the {} roof ({:.1f} GB/s), the baseline at {}",
                  percent_figure(candidate), name_of(cell.workload.regime), roof.gb_s,
                  percent_figure(streaming_gb_s(*cell.baseline_result) / roof.gb_s))};
}

Finding bandwidth_bound(const Fading& f) {
  // From `gemm` on the weights already stream, so the roof takes nothing more away.
  if (f.from.workload.regime == f.to.workload.regime) return {};
  const double needed = f.from.candidate_result->gmac_s / f.from.workload.threads *
                        f.to.workload.threads / f.to.candidate_result->intensity;
  if (needed < bandwidth_roof(f.roofs, f.to.workload)) return at_bandwidth_roof(f.to, f.roofs);
  Finding finding = at_bandwidth_roof(f.to, f.roofs, kNearRoofThatMustBind);
  if (finding)
    finding->why += fmt::format("; its speed at {} would need {:.0f} GB/s",
                                name_of(f.from.workload.level()), needed);
  return finding;
}

// A measured cell of the claim that differs from the faded one along `axis`, and holds the gain.
template <class Condition>
const CellVerdict* recovering_cell(const Fading& f, Level level, std::string_view axis,
                                   Condition condition) {
  for (const CellVerdict& cell : f.claim) {
    if (cell.workload.level() == level && cell.axis == axis && cell.verdict == Verdict::kWin &&
        condition(cell) && f.recovered_by(*cell.ratio)) {
      return &cell;
    }
  }
  return nullptr;
}

Finding too_few_tokens(const Fading& f) {
  if (!f.to.tokens_per_expert || f.to.workload.phase == Phase::kDecode) return {};
  const double tokens = *f.to.tokens_per_expert;
  const auto at_kernel = static_cast<double>(f.from.workload.tokens);
  const CellVerdict* fuller =
      recovering_cell(f, Level::kGemm, "tokens",
                      [&](const CellVerdict& cell) { return cell.tokens_per_expert > tokens; });
  // Without a sweep to show it, only a far smaller batch counts.
  if (fuller == nullptr && tokens > at_kernel / 4) return {};
  return Explanation{
      Cause::kTokensPerExpert,
      fmt::format("too few tokens per expert: {:.1f} on average, where {:.0f} gave {:.2f}x", tokens,
                  fuller != nullptr ? *fuller->tokens_per_expert : at_kernel,
                  fuller != nullptr ? *fuller->ratio : *f.from.ratio)};
}

Finding lost_to_threading(const Fading& f) {
  const CellVerdict* fewer = recovering_cell(
      f, f.to.workload.level(), "threads",
      [&](const CellVerdict& cell) { return cell.workload.threads < f.to.workload.threads; });
  if (fewer == nullptr) return {};
  return Explanation{
      Cause::kThreading,
      fmt::format("lost to threading: {:.2f}x on {} of the threads, {:.2f}x on {}", *fewer->ratio,
                  fewer->workload.threads, *f.to.ratio, f.to.workload.threads)};
}

// "21.0 GMAC/s (40% of the avx2/dot roof)", with the speed as it is shown beside the ratio. A roof
// that is exceeded is left out.
std::string candidate_standing(const CellVerdict& cell) {
  const ArmResult& arm = *cell.candidate_result;
  std::string text = speed_figure(cell.baseline_result->gmac_s * *cell.ratio) + " GMAC/s";
  if (arm.roof_fraction && !arm.roof_exceeded)
    text += " (" + roof_share_text(*arm.roof_fraction, arm.roof) + ")";
  return text;
}

Explanation undecided(const CellVerdict& cell) {
  const std::string remedy = cell.reason.empty() ? "a larger budget may decide it" : cell.reason;
  return {Cause::kUndecided,
          fmt::format("the interval at {} is [{:.2f}, {:.2f}]; {}", name_of(cell.workload.level()),
                      (*cell.interval)[0], (*cell.interval)[1], remedy)};
}

Explanation explain_fading(const Fading& f) {
  if (f.lost() > 0) {
    for (const auto find : {eaten_by_preparation, lost_to_plain_code, diluted, bandwidth_bound,
                            too_few_tokens, lost_to_threading}) {
      if (Finding finding = find(f)) return std::move(*finding);
    }
  }
  if (f.to.verdict == Verdict::kInconclusive && (*f.to.interval)[1] >= (*f.from.interval)[0])
    return undecided(f.to);
  const std::string detail =
      f.to.predicted_ratio ? fmt::format("the profile predicts {:.2f}x", *f.to.predicted_ratio)
      : f.to.workload.op() != nullptr ? "a call takes " + speeds_text(f.to)
                                      : "the candidate runs at " + candidate_standing(f.to);
  return {Cause::kUnexplained, fmt::format("unexplained: {:.2f}x at {} becomes {:.2f}x at {}; {}",
                                           *f.from.ratio, name_of(f.from.workload.level()),
                                           *f.to.ratio, name_of(f.to.workload.level()), detail)};
}

Explanation explain_no_gain(const CellVerdict& cell, const Roofs& roofs) {
  Finding finding = cell.verdict == Verdict::kLoss ? slowed_by_plain_code(cell, 1)
                                                   : at_bandwidth_roof(cell, roofs);
  // Only a whole build's claim begins at `model`, with a prediction from other claims.
  if (cell.workload.format == kAllFormats && cell.predicted_ratio &&
      !cell.has_flag("unexplained") && cell.verdict != Verdict::kLoss) {
    return {Cause::kAmdahl,
            fmt::format("the changed ops are {} of the baseline's time, which predicts {:.2f}x",
                        percent_figure(*cell.replaced_share), *cell.predicted_ratio)};
  }
  if (finding) return std::move(*finding);
  if (cell.verdict == Verdict::kInconclusive) return undecided(cell);
  if (cell.workload.op() != nullptr)
    return {Cause::kNoGain, fmt::format("no gain at {}: a call takes {}",
                                        name_of(cell.workload.level()), speeds_text(cell))};
  return {Cause::kNoGain,
          fmt::format("no gain at {}: {} against the baseline's {}", name_of(cell.workload.level()),
                      candidate_standing(cell), speed_figure(cell.baseline_result->gmac_s))};
}

// The step of a surviving claim that keeps the least of its gain, if that is little enough.
std::optional<size_t> most_faded_link(std::span<const CellVerdict* const> chain) {
  std::optional<size_t> link;
  double least = kKeptByAnUnfadedWin;
  for (size_t i = 1; i < chain.size(); ++i) {
    const double kept = std::log(*chain[i]->ratio) / std::log(*chain[i - 1]->ratio);
    if (kept < least && (*chain[i]->interval)[1] < (*chain[i - 1]->interval)[0]) {
      least = kept;
      link = i;
    }
  }
  return link;
}

}  // namespace

bool prediction_holds(double predicted, double measured) {
  return std::fabs(predicted / measured - 1) <= kPredictionTolerance;
}

std::optional<double> predict_model_ratio(const CellVerdict& model,
                                          std::span<const CellVerdict> claim, bool only_experts) {
  const Workload& w = model.workload;
  const auto distance = [&](const CellVerdict& cell) {
    const Workload& g = cell.workload;
    const double tokens = static_cast<double>(g.tokens) / static_cast<double>(w.tokens_per_call());
    return std::tuple(g.level() != Level::kGemm || !cell.ratio, g.regime != Regime::kDram,
                      g.level() == Level::kGemm && g.gemm().model != w.model().model,
                      g.placement != w.placement || g.memory != w.memory, g.threads != w.threads,
                      std::fabs(std::log(tokens)), !cell.headline());
  };
  const CellVerdict& gemm = *std::ranges::min_element(claim, {}, distance);
  if (!model.replaced_share || gemm.workload.level() != Level::kGemm || !gemm.ratio) return {};

  const ArmResult& baseline = *model.baseline_result;
  const auto share_in = [&](Role role) {
    return profile_share(baseline, {.format = w.format, .role = name_of(role)});
  };
  // `gemm` times the whole expert block, so its ratio covers the block's other steps too.
  double share = share_in(Role::kFeedForward);
  if (share > 0) {
    for (const Operation step : {Operation::kActivation, Operation::kScatter}) {
      share += profile_share(baseline, {name_of(step)});
    }
  }
  if (!only_experts) share += share_in(Role::kProjection);
  // In prefill the head sees one token, of which a prefill ratio says nothing.
  if (!only_experts && (w.phase == Phase::kDecode || w.model().all_logits))
    share += share_in(Role::kHead);
  return amdahl(share, *gemm.ratio);
}

Explanation explain(std::span<const CellVerdict* const> chain, size_t wins,
                    std::span<const CellVerdict> claim, const Roofs& roofs, double minimum_effect) {
  if (chain.empty()) return {std::nullopt, "both arms execute the same code"};
  const std::optional<size_t> link = wins < chain.size() ? wins : most_faded_link(chain);
  if (!link) return {};
  const CellVerdict& cell = *chain[*link];
  if (*link == 0 && chain.back()->verdict != Verdict::kWin) {
    if (Finding finding = behind_by_preparation(chain, minimum_effect)) return std::move(*finding);
  }
  Explanation explanation{std::nullopt, cell.reason};
  if (cell.ratio) {
    explanation = *link == 0 ? explain_no_gain(cell, roofs)
                             : explain_fading({*chain[*link - 1], cell, claim, roofs});
  }
  // A loss further down settles what this link leaves undecided.
  const auto deeper = chain.subspan(*link);
  const auto loss = std::ranges::find(deeper, Verdict::kLoss, &CellVerdict::verdict);
  const bool decided = cell.ratio && explanation.cause != Cause::kUndecided;
  if (decided || loss == deeper.end() || chain.back()->verdict == Verdict::kWin) return explanation;
  return explain_no_gain(**loss, roofs);
}

}  // namespace tb
