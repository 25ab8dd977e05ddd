#include "campaign/plan_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "arms/arm_text.h"
#include "results/limits.h"

namespace tb {
namespace {

[[noreturn]] void refuse_campaign(const std::string& place, size_t limit, const char* what) {
  throw InputError(
      fmt::format("{}{}the campaign has more than the limit of {} {}; split it into several runs",
                  place, place.empty() ? "" : ": ", limit, what));
}

// The first value of each axis is the headline's, and each further one adds a cell.
template <class... Axes>
size_t further_cells(const Axes&... axes) {
  return ((std::max<size_t>(axes.size(), 1) - 1) + ...);
}

size_t cells_of_level(const ClaimSpec& claim, Level level, Phase phase,
                      const Overrides& overrides) {
  const bool prefill = phase == Phase::kPrefill;
  const auto& [k, tokens, regimes] = claim.kernel;
  if (level == Level::kKernel)
    return 1 + further_cells(k, regimes) + (prefill ? further_cells(tokens) : 0);

  const GemmAxes& gemm = claim.gemm;
  const ModelAxes& model = claim.model;
  const ThreadAxes& team = level == Level::kGemm ? static_cast<const ThreadAxes&>(gemm) : model;
  const size_t common =
      1 + (overrides.model.empty() ? further_cells(model.names) : 0) +
      further_cells(overrides.threads.empty() ? team.threads : overrides.threads, team.placements);
  if (level == Level::kGemm)
    return common + further_cells(gemm.regimes, gemm.routing) +
           (prefill ? further_cells(gemm.tokens) : 0);
  return common + further_cells(model.depths, model.layers, prefill ? model.pp : model.tg) +
         (prefill ? model.batches.size() : 0);
}

template <class Value>
bool is_asked_for(Value value, const std::vector<Value>& listed, const std::vector<Value>& only) {
  return std::ranges::count(listed, value) > 0 &&
         (only.empty() || std::ranges::count(only, value) > 0);
}

size_t cells_of_pair(const ClaimSpec& claim, const Overrides& overrides) {
  size_t cells = 0;
  for (const Level level : all_values<Level>()) {
    for (const Phase phase : all_values<Phase>()) {
      if (is_asked_for(level, claim.levels, overrides.levels) &&
          is_asked_for(phase, claim.phases, overrides.phases)) {
        cells += cells_of_level(claim, level, phase, overrides);
      }
    }
  }
  return cells;
}

bool has_own_format(const std::string& arm) {
  try {
    const ArmText text = parse_arm_text(arm);
    return text.kind == ArmText::Kind::kFile || text.kernel.find('/') != std::string::npos;
  } catch (const InputError&) {
    return true;  // it is refused later, with its place
  }
}

size_t pairs_of_claim(const ClaimSpec& claim, const Overrides& overrides) {
  size_t formats = (overrides.formats.empty() ? claim.formats : overrides.formats).size();
  if (formats == 0) formats = std::ranges::count_if(all_formats(), &Format::has_kernels);
  const auto without_format = [](const std::vector<std::string>& arms) {
    return arms.size() - std::ranges::count_if(arms, has_own_format);
  };
  // A pair that names no format stands for one in each. For a target only the candidate names it.
  const std::vector<std::string> baselines = claim.baselines();
  const size_t open = without_format(claim.candidates) *
                      (claim.target ? baselines.size() : without_format(baselines));
  return baselines.size() * claim.candidates.size() + open * (formats - 1);
}

}  // namespace

void refuse_oversized_scenarios(std::span<const Scenario> scenarios, const Overrides& overrides) {
  size_t cells = 0;
  for (const Scenario& scenario : scenarios) {
    for (const ClaimSpec& claim : scenario.claims) {
      // A pair that is left without a cell still has to be looked up.
      cells +=
          pairs_of_claim(claim, overrides) * std::max<size_t>(cells_of_pair(claim, overrides), 1);
      if (cells > kMostCells) refuse_campaign(claim.candidate_place, kMostCells, "cells");
    }
  }
}

void refuse_oversized_request(const Request& request) {
  size_t cells = 0;
  for (const WantedClaim& claim : request.claims) cells += claim.cells.size();
  if (cells > kMostCells) refuse_campaign("", kMostCells, "cells");
  if (request.arms.size() > kMostArms) refuse_campaign("", kMostArms, "arms");
}

}  // namespace tb
