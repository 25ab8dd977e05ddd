// A variant that is wrong in one cell is wrong in all, and nothing passes unchecked.
#include <gmock/gmock.h>

#include "judge/made_up_run.h"
#include "judge/requirement.h"
#include "render/markdown.h"
#include "render/summary.h"

namespace tb {
namespace {

using enum Level;
using test::MadeUpRun;
using testing::HasSubstr;

void expect_all_wrong(const Run& run, const std::string& reason) {
  const Verdicts verdicts = judge(run);
  for (const CellVerdict& cell : verdicts.cells) {
    EXPECT_EQ(cell.verdict, Verdict::kWrong);
    EXPECT_FALSE(cell.ratio);
    EXPECT_THAT(cell.reason, HasSubstr(reason));
  }
  for (const ClaimVerdict& claim : verdicts.claims) EXPECT_EQ(claim.outcome, Outcome::kWrong);
}

void add_quality(Run& run, int cell, const ArmQuality& candidate) {
  run.plan.cells[cell].workload.model().synthetic = false;
  run.plan.cells[cell].quality.tokens = 8;
  run.records.quality = {
      {cell, Quality{.arms = {ArmQuality{true, {1e-4}, {9}}, candidate}, .pairs = {{0, 1}}}}};
}

TEST(Wrong, AFailureBesideTheHeadlineTakesEveryWinAndNamesItsCell) {
  MadeUpRun made({{kKernel, 3}, {kGemm, 3}, {.level = kGemm, .axis = "tokens", .tokens = 512}});
  made.run.records.failures = {{2, 1, "gives a wrong result"}};
  expect_all_wrong(made.run, "candidate gives a wrong result");
  EXPECT_THAT(made.cell(0).reason, HasSubstr("seen at gemm, prefill: 0 x 0, 512 tokens"));

  const Verdicts verdicts = judge(made.run);
  const Json claim = test::json_of(verdicts).at("claims").at(0);
  EXPECT_EQ(claim.at("outcome"), "wrong");
  EXPECT_EQ(claim.at("negative"), true);
  EXPECT_EQ(claim.at("survives_to"), "none");
  EXPECT_THAT(summary_text(made.run, verdicts), HasSubstr("WRONG: " + made.cell(0).reason));
  EXPECT_THAT(markdown_text(made.run, verdicts), HasSubstr("**WRONG**"));
}

TEST(Wrong, ItSpreadsToOtherArmsOfTheVariantInOtherScenarios) {
  MadeUpRun made({{kKernel, 3}, {kGemm, 3}});
  tb::Run& run = made.run;
  run.scenarios.push_back({.name = "other"});
  run.arms["candidate:by-token"] = run.arms["candidate"];
  run.plan.cells[1].scenario = "other";
  run.plan.cells[1].arms[1].id = "candidate:by-token";
  run.plan.claims[0].comparisons.pop_back();
  run.plan.claims.push_back(
      {"other", "baseline", "candidate:by-token", Phase::kDecode, {}, {{1, 0, 1}}});
  run.records.failures = {{1, 1, "hung"}};
  expect_all_wrong(run, "hung");
  EXPECT_THAT(made.claim().why, HasSubstr("candidate:by-token, which hung; seen in other at gemm"));
}

TEST(Wrong, SoDoLogitsThatAreNotFiniteAndAFailedGate) {
  MadeUpRun made({{kKernel, 3}, {kModel, 3}});
  add_quality(made.run, 1, {false});
  expect_all_wrong(made.run, "candidate gives logits that are not finite");
  add_quality(made.run, 1, {true, {1.1}, {9}});
  expect_all_wrong(made.run, "candidate fails a quality gate: mean KL");
  EXPECT_TRUE(made.cell(1).quality);
}

TEST(Wrong, ABaselineThatFailsInItsControlIsNoNegativeResultAndDominatesNothing) {
  MadeUpRun made({{kKernel, 0.5}});
  made.add_control({kGemm});
  ASSERT_EQ(made.claim().dominated_by, "baseline");
  made.run.records.failures = {{1, 1, "crashed"}};
  expect_all_wrong(made.run, "baseline crashed");
  EXPECT_FALSE(made.claim().negative);
  EXPECT_EQ(made.claim().dominated_by, "");
}

TEST(Wrong, AThirdArmThatFailsElsewhereDominatesNothing) {
  MadeUpRun made({{kKernel, 2}, {kGemm, 2}});
  made.run.arms["third"] = {.variant = "third"};
  for (Cell& cell : made.run.plan.cells) cell.arms.push_back({"third"});
  for (Visit& visit : made.run.records.visits) visit.arms.push_back({.ns = std::vector(3, 1.0)});
  made.run.plan.claims[0].comparisons.pop_back();
  ASSERT_EQ(made.claim().dominated_by, "third");
  made.run.records.failures = {{1, 2, "gives a wrong result"}};
  EXPECT_EQ(made.claim().dominated_by, "");
  EXPECT_EQ(made.claim().outcome, Outcome::kSurvives);
}

TEST(Checked, NeedsBothArmsAndIsRequiredOfEveryTimedCell) {
  MadeUpRun made({{kGemm, 2}, {.level = kGemm, .ratio = 2, .axis = "tokens"}});
  made.run.complete = true;
  const auto faults = [&] { return shortfalls(Requirement::kWin, made.run, judge(made.run)); };
  EXPECT_THAT(faults(), testing::IsEmpty());
  for (Visit& visit : made.run.records.visits) {
    if (visit.cell == 1) visit.arms[0].check_ms = 0;
  }
  const Json cells = test::json_of(judge(made.run)).at("cells");
  EXPECT_EQ(cells.at(0).at("checked"), true);
  EXPECT_EQ(cells.at(1).at("checked"), false);
  EXPECT_EQ(cells.at(1).at("verdict"), "win");
  EXPECT_THAT(faults(), testing::ElementsAre(HasSubstr("had no output check at gemm")));
}

TEST(Op, IsThatOfRoutedExpertsWhereThereAreAny) {
  const Json json =
      test::json_of(judge(MadeUpRun({{kKernel}, {.level = kGemm, .tokens_per_expert = 4}}).run));
  EXPECT_EQ(json.at("cells").at(0).at("op"), "MUL_MAT");
  EXPECT_EQ(json.at("cells").at(1).at("op"), "MUL_MAT_ID");
  EXPECT_EQ(json.at("claims").at(0).at("op"), "MUL_MAT_ID");

  MadeUpRun model({{kModel}});
  EXPECT_EQ(model.cell(0).op, kMulMat);
  model.run.plan.cells[0].workload.model().experts = 256;
  EXPECT_EQ(model.cell(0).op, kMulMatId);
}

}  // namespace
}  // namespace tb
