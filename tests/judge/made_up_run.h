// Runs with made-up records, for checking what is concluded from them.
#pragma once

#include <cmath>

#include <nlohmann/json.hpp>
#include "judge/verdicts.h"
#include "render/verdicts_json.h"
#include "support/json.h"

namespace tb::test {

inline Json json_of(const Verdicts& verdicts) { return Json::parse(verdicts_document(verdicts)); }

inline decltype(Workload::shape) shape_at(Level level, int64_t experts = 1) {
  if (level == Level::kKernel) return KernelShape{};
  if (level == Level::kGemm) return GemmShape{.experts = experts};
  return ModelShape{.experts = experts};
}

struct MadeUpCell {
  Level level = Level::kKernel;
  double ratio = 1;
  double spread = 0.002;  // of the passes' log-ratios
  StepTimes baseline_profile;
  StepTimes candidate_profile;
  double candidate_gb_s = 1;  // against a roof of 20
  std::string axis;
  int threads = 2;
  int64_t tokens = 32;
  int64_t tokens_per_expert = 0;  // 0 for a dense layer
};

// One prefill claim, "candidate" against "baseline", in five passes.
class MadeUpRun {
 public:
  MadeUpRun(std::initializer_list<MadeUpCell> cells) {
    run.name = "made-up";
    run.machine.cpu = "Made-up CPU";
    run.scenarios = {{.name = "s"}};
    run.plan.passes = kPasses;
    run.plan.claims = {{"s", "baseline", "candidate", Phase::kPrefill}};
    for (const char* id : {"baseline", "candidate"}) {
      run.arms[id] = {.id = {.kernel = id}, .variant = id, .source_hash = id};
      run.proofs[id] = {.status = ProofStatus::kPass,
                        .trace = {.traced = true, .tile = {.fingerprint = id}}};
    }
    run.records.roofs = {{0, {{{Regime::kDram, {2}, 20}}, {{"avx2", "dot", 100}}}}};
    for (const MadeUpCell& cell : cells)
      run.plan.claims[0].comparisons.push_back(add(cell, {"candidate"}));
  }

  void add_control(const MadeUpCell& cell) {
    run.plan.controls.push_back({"s",
                                 "baseline",
                                 "baseline",
                                 Phase::kPrefill,
                                 {},
                                 {add(cell, {"baseline", Instance::kControl})}});
  }

  [[nodiscard]] ClaimVerdict claim() const { return judge(run).claims.at(0); }
  [[nodiscard]] CellVerdict cell(size_t index) const { return judge(run).cells.at(index); }

  Run run;

 private:
  static constexpr int kPasses = 5;
  static constexpr double kCandidateNs = 1000;

  Comparison add(const MadeUpCell& cell, const CellArm& candidate) {
    const auto index = static_cast<int>(run.plan.cells.size());
    const Workload workload{.phase = Phase::kPrefill,
                            .format = "q8_0",
                            .regime = cell.level == Level::kKernel ? Regime::kL2 : Regime::kDram,
                            .threads = cell.threads,
                            .tokens = cell.tokens,
                            .shape = shape_at(cell.level, cell.tokens_per_expert > 0 ? 64 : 1)};
    run.plan.cells.push_back({"s", workload, {{"baseline"}, candidate}});
    const Work work{kCandidateNs, cell.candidate_gb_s * kCandidateNs};
    for (int pass = 0; pass < kPasses; ++pass) {
      const double baseline_ns = kCandidateNs * cell.ratio * std::exp(cell.spread * (pass - 2));
      const double check_ms = pass == 0 ? 1 : 0;
      run.records.visits.push_back({pass,
                                    index,
                                    1,
                                    {{.ns = std::vector(3, baseline_ns),
                                      .work = work,
                                      .profile = cell.baseline_profile,
                                      .check_ms = check_ms},
                                     {.ns = std::vector(3, kCandidateNs),
                                      .work = work,
                                      .profile = cell.candidate_profile,
                                      .check_ms = check_ms}},
                                    {{cell.tokens_per_expert, 1}}});
    }
    return {index, 0, 1, cell.axis};
  }
};

}  // namespace tb::test
