#include <gmock/gmock.h>

#include "arms/parse.h"
#include "judge/made_up_run.h"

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
  made.run.machine.architecture = "x86_64";
  made.run.machine.features = {"ssse3", "avx2"};
  const auto describe = [&](const std::string& id, const TracedBuild& build) {
    made.run.arms[id].own_engine = true;
    made.run.arms[id].matrix_variant = id + " MUL_MAT";
    made.run.proofs[id].trace.tile = {.highest_isa = build.highest_isa, .fingerprint = build.dot};
    Proof graphs = made.run.proofs[id];
    graphs.trace.tile.fingerprint = build.graphs;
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
  EXPECT_THAT(made.claim().notes, testing::ElementsAre(HasSubstr("whole engine")));
}

TEST(BuildTraces, AWinElsewhereInTheEngineIsNotPutDownToTheFormat) {
  const auto made = two_builds({"a", "b"}, {"a", "b"}, {1, 1, 1.5});
  EXPECT_FALSE(made.cell(1).has_flag("same_code"));
  EXPECT_EQ(made.claim().outcome, Outcome::kOpen);
  EXPECT_THAT(made.claim().notes,
              testing::ElementsAre(HasSubstr("other shapes, formats and ops were not compared"),
                                   HasSubstr("its ratio is not that of q8_0 alone")));
}

TEST(BuildTraces, OnlyIdenticalLibrariesAreTheSameCodeAtEveryLevel) {
  for (const size_t levels : {1, 2, 3}) {
    auto made = two_builds({"a", "b"}, {"a", "b"}, {1, 1, 1});
    made.run.plan.claims[0].comparisons.resize(levels);
    EXPECT_NE(made.claim().outcome, Outcome::kSameCode) << levels;
    made.run.arms["candidate"].source_hash = "baseline";
    EXPECT_EQ(made.claim().outcome, Outcome::kSameCode) << levels;
  }
}

TEST(BuildTraces, AFormatWithoutATraceIsSaidNotToBeCompared) {
  auto made = two_builds({"a", "b"}, {"a", "b"}, {1, 1, 1.5});
  for (auto& [id, proof] : made.run.proofs) proof.trace = {};
  EXPECT_THAT(made.claim().notes, Contains(HasSubstr("code for q8_0 was not compared")));
}

// For each level, whether two variants of one source that trace alike are flagged.
std::vector<bool> flagged(const std::array<std::string, 2>& ids,
                          const std::array<std::optional<CodeFingerprints>, 2>& code) {
  test::MadeUpRun made{{Level::kKernel, 1}, {Level::kGemm, 1}, {Level::kModel, 1}};
  for (const int i : {0, 1}) {
    made.run.arms[i == 0 ? "baseline" : "candidate"] = {
        .id = parse_arm(ids[i]), .variant = ids[i], .source_hash = "one"};
    made.run.proofs[ids[i]] = made.run.proofs["baseline"];
    made.run.proofs[ids[i]].code = code[i];
  }
  std::vector<bool> flags;
  for (const CellVerdict& cell : judge(made.run).cells) flags.push_back(cell.has_flag("same_code"));
  return flags;
}

TEST(VariantCode, ALevelIsTheSameCodeOnlyIfAllThatDecidesItsSpeedIs) {
  const auto differing_in = [](std::string CodeFingerprints::* routine) {
    const CodeFingerprints code = {"m", "p", "w"};
    CodeFingerprints other = code;
    if (routine != nullptr) other.*routine = "other";
    return flagged({"file:k.c#q8_0/a@avx2", "file:k.c#q8_0/b@avx2"}, {code, other});
  };
  EXPECT_EQ(differing_in(nullptr), std::vector(3, true));
  EXPECT_EQ(differing_in(&CodeFingerprints::prepare), (std::vector{true, false, false}));
  EXPECT_EQ(differing_in(&CodeFingerprints::pack), std::vector(3, false));
  EXPECT_EQ(differing_in(&CodeFingerprints::multiply), std::vector(3, false));
}

TEST(VariantCode, ARunWithoutFingerprintsKeepsTheFlagForOneKernelOnly) {
  EXPECT_EQ(flagged({"q8_0/dot@avx2", "q8_0/dot@avxvnni+clang"}, {}), std::vector(3, true));
  EXPECT_EQ(flagged({"file:a/k.c@avx2", "file:b/k.c@avx2"}, {}), std::vector(3, true));
  EXPECT_EQ(flagged({"q8_0/dot@avx2", "q8_0/dot4@avx2"}, {}), std::vector(3, false));
  EXPECT_EQ(flagged({"file:k.c#q8_0/a@avx2", "file:k.c#q8_0/b@avx2"}, {}), std::vector(3, false));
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
  made.run.proofs["candidate MUL_MAT"].status = ProofStatus::kFail;
  EXPECT_EQ(made.cell(0).verdict, Verdict::kWrong);
}

TEST(BuildTraces, ABaselineThatMultipliesInFloatsSetsNoGate) {
  auto made = two_builds({"a", "b"}, {"c", "d"}, {2, 2, 2});
  made.run.plan.cells[2].workload.model().synthetic = false;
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
