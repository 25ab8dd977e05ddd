#include "judge/requirement.h"

#include <gmock/gmock.h>
#include "judge/made_up_run.h"

namespace tb {
namespace {

struct GatedCell {
  Verdict verdict;
  double low = 0.99;
  std::vector<std::string> flags;
};

// One pair of arms. Each phase has its headline cells from `kernel` on.
std::string gate(Requirement requirement, const std::vector<std::vector<GatedCell>>& phases,
                 bool complete = true) {
  Verdicts verdicts{.complete = complete};
  for (const std::vector<GatedCell>& cells : phases) {
    const auto claim = static_cast<int>(verdicts.claims.size());
    verdicts.claims.push_back({"s", "old", "new", "q8_0", static_cast<Phase>(claim)});
    for (size_t level = 0; level < cells.size(); ++level) {
      CellVerdict& cell = verdicts.cells.emplace_back(CellVerdict{"s", claim});
      cell.workload.shape = test::shape_at(static_cast<Level>(level));
      cell.verdict = cells[level].verdict;
      cell.interval = {cells[level].low, 2};
      cell.flags = cells[level].flags;
    }
  }
  tb::Run run;
  run.scenarios = {{.name = "s"}};
  const std::vector<std::string> sentences = shortfalls(requirement, run, verdicts);
  return sentences.empty() ? "met" : sentences.front();
}

const GatedCell kWinning{Verdict::kWin};
const GatedCell kTying{Verdict::kTie};
const GatedCell kDoubtful{Verdict::kInconclusive, 0.9};
const GatedCell kUntouched{Verdict::kInconclusive, 0.9, {"same_code"}};

TEST(Requirement, AWinInOnePhaseIsEnoughButMustReachTheDeepestLevel) {
  EXPECT_EQ(gate(Requirement::kWin, {{kTying, kTying}, {kDoubtful, kWinning}}), "met");
  EXPECT_EQ(gate(Requirement::kNoLoss, {{kWinning, kTying}}), "met");
  EXPECT_THAT(gate(Requirement::kWin, {{kWinning, kTying}}),
              testing::HasSubstr("new vs old wins in no"));
}

TEST(Requirement, WhatIsWrongLostOrUnmeasuredNeverPasses) {
  for (const Requirement requirement : {Requirement::kNoLoss, Requirement::kWin}) {
    for (const Verdict verdict : {Verdict::kWrong, Verdict::kNotRun, Verdict::kLoss}) {
      EXPECT_THAT(gate(requirement, {{{verdict}, kWinning}, {kWinning, kWinning}}),
                  testing::HasSubstr("new vs old, decode, "));
    }
    EXPECT_EQ(gate(requirement, {{kWinning}}, false), "the run is unfinished");
  }
}

TEST(Requirement, InconclusivePassesOnlyIfItRulesOutALoss) {
  EXPECT_EQ(gate(Requirement::kNoLoss, {{{Verdict::kInconclusive, 0.98}}}), "met");
  EXPECT_NE(gate(Requirement::kNoLoss, {{{Verdict::kInconclusive, 0.98, {"noisy"}}}}), "met");
  EXPECT_THAT(gate(Requirement::kWin, {{kDoubtful}, {kWinning}}), testing::HasSubstr("may lose"));
}

TEST(Requirement, TheSameCodeNeitherWinsNorRaisesDoubt) {
  EXPECT_EQ(gate(Requirement::kWin, {{kUntouched, kUntouched}, {kUntouched, kWinning}}), "met");
  EXPECT_EQ(gate(Requirement::kNoLoss, {{kUntouched}}), "met");
  EXPECT_THAT(gate(Requirement::kWin, {{{Verdict::kWin, 1.1, {"same_code"}}}}),
              testing::HasSubstr("same code"));
}

}  // namespace
}  // namespace tb
