#include "judge/traces.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "judge/evidence.h"
#include "judge/figures.h"
#include "records/features.h"

namespace tb {
namespace {

bool traces_agree(const Proof& first, const Proof& second, Phase phase) {
  const auto path = phase == Phase::kDecode ? &Trace::one_token : &Trace::tile;
  return first.trace.traced && second.trace.traced &&
         (first.trace.*path).fingerprint == (second.trace.*path).fingerprint;
}

bool kernels_run_same_code(const Run& run, const CellVerdict& cell) {
  const ArmInfo& baseline = run.arms.at(cell.baseline);
  const ArmInfo& candidate = run.arms.at(cell.candidate);
  if (baseline.variant == candidate.variant) return true;
  if (baseline.source_hash != candidate.source_hash ||
      baseline.activations != candidate.activations)
    return false;
  const Proof& first = proof_of(run, cell.baseline);
  const Proof& second = proof_of(run, cell.candidate);
  const bool traced_alike = traces_agree(first, second, cell.workload.phase);
  // A trace is one small call, so without fingerprints it speaks only for one kernel's source.
  if (!first.code || !second.code) return traced_alike && baseline.id.kernel == candidate.id.kernel;
  if (!traced_alike && first.trace.traced && second.trace.traced) return false;
  // The `kernel` level does not time `prepare`. Nor `pack`, but the layout decides the speed.
  return first.code->multiply == second.code->multiply && first.code->pack == second.code->pack &&
         (cell.workload.level() == Level::kKernel || first.code->prepare == second.code->prepare);
}

// One folder's build and a copy of it have different names, but not different libraries.
bool libraries_differ(const Run& run, const std::string& first, const std::string& second) {
  return run.arms.at(first).source_hash != run.arms.at(second).source_hash;
}

bool has_level_above_kernel(const Run& run, const CellVerdict& cell) {
  return std::ranges::any_of(run.plan.claims, [&](const Claim& claim) {
    const auto is_above = [&](const Comparison& each) {
      return each.headline() && run.plan.workload(each).level() != Level::kKernel;
    };
    return claim.baseline == cell.baseline && claim.candidate == cell.candidate &&
           claim.phase == cell.workload.phase && claim.scenario == cell.scenario &&
           std::ranges::any_of(claim.comparisons, is_above);
  });
}

bool engines_run_same_code(const Run& run, const CellVerdict& cell) {
  const Workload& w = cell.workload;
  const bool differ = libraries_differ(run, cell.baseline, cell.candidate);
  // Different libraries are never the same code as a whole. Equal traces of vec_dot only leave the
  // claim to the levels above, where a patch to repacking or threading shows.
  if (w.level() == Level::kKernel) {
    return traces_agree(proof_of(run, cell.baseline), proof_of(run, cell.candidate), w.phase) &&
           (!differ || has_level_above_kernel(run, cell));
  }
  // A trace on one thread cannot see how a large product is divided, nor the rest of a model.
  return !differ && cell.baseline_result->path == cell.candidate_result->path &&
         traces_agree(matrix_proof_of(run, cell.baseline), matrix_proof_of(run, cell.candidate),
                      w.phase);
}

std::string highest_feature(const Run& run, const std::string& arm) {
  std::string highest;
  for (const Proof* proof : {&proof_of(run, arm), &matrix_proof_of(run, arm)}) {
    for (const std::string& seen :
         {proof->trace.one_token.highest_isa, proof->trace.tile.highest_isa}) {
      if (proof->trace.traced && (highest.empty() || feature_rank(seen) > feature_rank(highest)))
        highest = seen;
    }
  }
  return highest;
}

std::string spoken(std::string feature) {
  for (char& c : feature) c = c == '_' ? '-' : static_cast<char>(std::toupper(c));
  return feature;
}

std::string what_was_compared(const Run& run, const Claim& claim) {
  const auto agree = [&](const auto& proof_by_arm) {
    return traces_agree(proof_by_arm(run, claim.baseline), proof_by_arm(run, claim.candidate),
                        claim.phase);
  };
  const std::string& format = run.plan.workload(claim.comparisons.front()).format;
  const bool differ = libraries_differ(run, claim.baseline, claim.candidate);
  if (agree(proof_of) && agree(matrix_proof_of)) {
    return fmt::format(
        "both builds execute the same instructions for {} in vec_dot, MUL_MAT and MUL_MAT_ID{}",
        format,
        differ ? " on the small calls that were traced; their libraries differ, and other shapes, "
                 "formats and ops were not compared"
               : ": their libraries are identical");
  }
  const bool both_traced = !lacks_trace(run, claim.baseline) && !lacks_trace(run, claim.candidate);
  if (!differ || both_traced) return {};
  return fmt::format("the builds' libraries differ, and their code for {} was not compared",
                     format);
}

std::string whole_engine(const Run& run, const Claim& claim, std::span<const CellVerdict> cells) {
  const auto model = std::ranges::find_if(cells, [](const CellVerdict& cell) {
    return cell.workload.level() == Level::kModel && cell.ratio;
  });
  if (model == cells.end() || !libraries_differ(run, claim.baseline, claim.candidate)) return {};
  return fmt::format(
      "model times a build's whole engine, with every op and every format of the file, so its "
      "ratio is not that of {} alone",
      model->workload.format);
}

std::string requantizing(const Run& run, const std::string& arm) {
  if (run.arms.at(arm).exactness != Exactness::kRequantized) return {};
  const bool in_graphs = requantizes(run, arm, Level::kGemm);
  return fmt::format("{} is requantized: {} rounds the weights again", arm,
                     in_graphs ? "its MUL_MAT" : "at kernel, but not above, it");
}

std::string paths_taken(const std::string& arm, std::span<const CellVerdict> cells) {
  std::vector<std::string> paths;
  for (const CellVerdict& cell : cells) {
    const auto& result = arm == cell.baseline ? cell.baseline_result : cell.candidate_result;
    if (cell.headline() && result && result->path)
      paths.push_back(fmt::format("{}: {}", name_of(cell.workload.level()), *result->path));
  }
  return paths.empty() ? "" : fmt::format("the weights of {} at {}", arm, fmt::join(paths, "; "));
}

bool has_one_path(const CellVerdict& cell) {
  return !cell.ratio || cell.baseline_result->path == cell.candidate_result->path;
}

std::string unequal_pages(std::span<const CellVerdict> cells) {
  for (const CellVerdict& cell : cells) {
    if (!cell.headline() || !cell.ratio) continue;
    const std::optional<double> first = cell.baseline_result->huge_pages;
    const std::optional<double> second = cell.candidate_result->huge_pages;
    if (!first || !second || std::fabs(*first - *second) < 0.5) continue;
    return fmt::format(
        "the ratio at {} includes the gain from huge pages, which hold {} of the baseline's "
        "weights and {} of the candidate's",
        name_of(cell.workload.level()), percent_figure(*first), percent_figure(*second));
  }
  return {};
}

}  // namespace

bool lacks_trace(const Run& run, const std::string& arm) {
  return !proof_of(run, arm).trace.traced && !run.arms.at(arm).is_whole_build();
}

bool executes_same_code(const Run& run, const CellVerdict& cell) {
  const Workload& workload = cell.workload;
  const ArmInfo& baseline = run.arms.at(cell.baseline);
  const ArmInfo& candidate = run.arms.at(cell.candidate);
  if (cell.baseline == cell.candidate) return true;
  if (baseline.id.slower_percent > 0 || candidate.id.slower_percent > 0) return false;
  if (baseline.own_engine && candidate.own_engine) return engines_run_same_code(run, cell);
  const bool groups = workload.level() != Level::kKernel && workload.phase == Phase::kPrefill;
  if (groups && baseline.by_token != candidate.by_token) return false;
  return kernels_run_same_code(run, cell);
}

std::string shortfall_of(const Run& run, const std::string& arm) {
  if (!run.arms.at(arm).own_engine) return {};
  const std::string highest = highest_feature(run, arm);
  std::vector<std::string> unused;
  for (const CpuFeature& feature : kCpuFeatures) {
    const std::string name(feature.name);
    if (feature.is_step_up && feature_rank(name) > feature_rank(highest) &&
        run.machine.features.contains(name))
      unused.push_back(spoken(name));
  }
  if (highest.empty() || unused.empty()) return {};
  const char* base = run.machine.architecture == "x86_64" ? "SSE2" : "NEON";
  return fmt::format("{} executes nothing above {}, though this CPU has {}", arm,
                     highest == "base" ? base : spoken(highest), unused.back());
}

std::vector<std::string> engine_notes(const Run& run, const Claim& claim,
                                      std::span<const CellVerdict> cells) {
  std::vector<std::string> notes;
  const auto add = [&](std::string note) {
    if (!note.empty() && std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
  };
  add(unequal_pages(cells));
  // A review has compared far more than the traces do.
  if (!run.review && claim.baseline != claim.candidate &&
      !run.arms.at(claim.baseline).is_whole_build() && run.arms.at(claim.baseline).own_engine &&
      run.arms.at(claim.candidate).own_engine) {
    add(what_was_compared(run, claim));
    add(whole_engine(run, claim, cells));
  }
  for (const std::string& arm : {claim.baseline, claim.candidate}) {
    if (!run.arms.at(arm).own_engine) continue;
    if (!run.review || arm == claim.candidate) add(shortfall_of(run, arm));
    add(requantizing(run, arm));
    if (!run.review || !std::ranges::all_of(cells, has_one_path)) add(paths_taken(arm, cells));
  }
  return notes;
}

}  // namespace tb
