#include <gmock/gmock.h>

#include "results/made_up_run.h"

namespace tb {
namespace {

using testing::Contains;
using testing::HasSubstr;

struct TracedBuild {
  const char* dot;  // fingerprints
  const char* graphs;
  const char* highest_isa = "avx2";
};

// Two builds of different libraries, with these ratios at the three levels.
test::MadeUpRun two_builds(TracedBuild baseline, TracedBuild candidate,
                           std::array<double, 3> ratios) {
  test::MadeUpRun made{
      {Level::kKernel, ratios[0]}, {Level::kGemm, ratios[1]}, {Level::kModel, ratios[2]}};
  made.run.machine["architecture"] = "x86_64";
  made.run.machine["features"] = Json::array({"ssse3", "avx2"});
  const auto describe = [&](const std::string& id, const TracedBuild& build) {
    made.run.arms[id].build = "llama.cpp";
    made.run.arms[id].matrix_variant = id + " MUL_MAT";
    made.run.proofs[id]["trace"]["tile"] = {{"fingerprint", build.dot},
                                            {"highest_isa", build.highest_isa}};
    Json graphs = made.run.proofs[id];
    graphs["trace"]["tile"]["fingerprint"] = build.graphs;
    made.run.proofs[id + " MUL_MAT"] = graphs;
  };
  describe("baseline", baseline);
  describe("candidate", candidate);
  return made;
}

TEST(BuildTraces, ARepackingPatchLeavesTheKernelLevelOutOfTheChain) {
  const auto made = two_builds({"same", "plain"}, {"same", "repacked"}, {1, 1.5, 1.4});
  EXPECT_TRUE(made.cell(0).has_flag("same_code"));
  EXPECT_EQ(made.claim().outcome, Outcome::kSurvives);
  EXPECT_TRUE(made.claim().notes.empty());
}

TEST(BuildTraces, APatchThatIsNotReachedIsSaidToBe) {
  const auto made = two_builds({"a", "b"}, {"a", "b"}, {1, 1, 1});
  EXPECT_TRUE(made.cell(1).has_flag("same_code"));
  EXPECT_FALSE(made.cell(2).has_flag("same_code"));
  EXPECT_THAT(made.claim().notes, Contains(HasSubstr("was not reached")));
}

TEST(BuildTraces, ALossThatTheTraceCannotSeeStaysInTheChain) {
  const auto made = two_builds({"a", "b"}, {"a", "b"}, {1, 0.8, 1});
  EXPECT_FALSE(made.cell(1).has_flag("same_code"));
}

TEST(BuildTraces, ALossIsPutDownToABuildBelowTheCpu) {
  const auto made = two_builds({"a", "b"}, {"c", "d", "sse2"}, {0.3, 0.3, 0.3});
  EXPECT_THAT(made.claim().why,
              HasSubstr("candidate executes nothing above SSE2, though this CPU has AVX2"));
}

TEST(BuildTraces, AWrongGraphMakesTheArmWrong) {
  auto made = two_builds({"a", "b"}, {"c", "d"}, {2, 2, 2});
  made.run.proofs["candidate MUL_MAT"]["status"] = "fail";
  EXPECT_EQ(made.cell(0).verdict, Verdict::kWrong);
}

TEST(BuildTraces, ABaselineThatMultipliesInFloatsSetsNoGate) {
  auto made = two_builds({"a", "b"}, {"c", "d"}, {2, 2, 2});
  made.run.plan.cells[2].workload.synthetic = false;
  made.run.plan.cells[2].quality.tokens = 8;
  const auto verdict_at = [&](double candidate_kl) {
    Quality quality{.pairs = {{0, 1}}, .floor_kl = 3e-3};
    quality.arms = {ArmQuality{true, {1e-6}}, ArmQuality{true, {candidate_kl}}};
    made.run.records.quality = {{2, quality}};
    return made.cell(2).verdict;
  };
  EXPECT_EQ(verdict_at(4e-3), Verdict::kWin);
  EXPECT_EQ(verdict_at(4e-2), Verdict::kWrong);
}

}  // namespace
}  // namespace tb
