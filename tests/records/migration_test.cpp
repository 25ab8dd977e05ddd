// Runs as the first release stored them.
#include "records/migration.h"
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include "helpers/fixtures.h"
#include "judge/made_up_run.h"
#include "records/run_folder.h"
#include "records/run_json.h"
#include "support/json_text.h"

namespace tb {
namespace {

std::filesystem::path fixture(const std::string& name) {
  return test::source_dir() / "tests/records/schema1" / name;
}

class Schema1 : public testing::TestWithParam<const char*> {};

TEST_P(Schema1, OpensWithTheFiguresAndVerdictsThatItStored) {
  const Json stored = Json::parse(read_file(fixture(GetParam()) / kVerdictsFile));
  const Json now = test::json_of(judge(load_run(fixture(GetParam()))));
  ASSERT_EQ(stored.at("schema"), 1);
  for (const char* list : {"cells", "controls"}) {
    ASSERT_EQ(now.at(list).size(), stored.at(list).size());
    for (size_t i = 0; i < stored.at(list).size(); ++i) {
      for (const char* field : {"baseline", "candidate", "label", "ratio", "interval", "verdict"})
        EXPECT_EQ(now[list][i].at(field), stored[list][i].at(field)) << list << i << field;
    }
  }
}

TEST_P(Schema1, GivesEachArmTheFieldsOfItsText) {
  for (const auto& [text, arm] : load_run(fixture(GetParam())).arms) {
    EXPECT_EQ(arm.id.text(), text);
    EXPECT_EQ((arm.id.kernel + arm.id.tier).find_first_of("/@+:#"), std::string::npos) << text;
    EXPECT_EQ(arm.own_engine, !arm.build.empty()) << text;
  }
}

TEST_P(Schema1, IsTheSameRunOnceItIsStoredAgain) {
  const tb::Run run = load_run(fixture(GetParam()));
  EXPECT_EQ(Json(ParsedJson::parse(run_document(run, {})).get<tb::Run>()), Json(run));
}

INSTANTIATE_TEST_SUITE_P(Fixtures, Schema1,
                         testing::Values("quick-smollm2", "ggml-builds", "without-avx2",
                                         "kernel-files"));

TEST(Migration, RecoversWhatOnlyProseHeld) {
  const tb::Run run = load_run(fixture("without-avx2"));
  EXPECT_THAT(run.machine.disabled_tiers, testing::Contains("avx2"));
  EXPECT_FALSE(run.self_check);
}

// The fixture, with this candidate in its first claim.
tb::Run with_candidate(const std::string& typed, const std::string& resolved) {
  ParsedJson run = ParsedJson::parse(read_file(fixture("quick-smollm2") / kRunFile));
  ParsedJson& claim = run["plan"]["claims"][0];
  run["arms"][resolved] = run["arms"][claim["candidate"].get<std::string>()];
  claim["candidate"] = resolved;
  run["scenarios"][0]["text"] =
      "[[claim]]\nbaseline = " + claim["baseline"].dump() + "\ncandidate = '" + typed + "'";
  for (ParsedJson& cell : run["plan"]["cells"]) cell["workload"]["model"] = "qwen3-30b-a3b";
  migrate_run(run);
  return run.get<tb::Run>();
}

TEST(Migration, LeavesOutOfATypedArmWhatTheMachineChose) {
  const auto as_typed = [](const char* typed, const char* resolved) {
    return with_candidate(typed, resolved).plan.claims[0].typed_candidate.text();
  };
  EXPECT_EQ(as_typed("Best", "q8_0/panel@avx2"), "q8_0/best");
  EXPECT_EQ(as_typed("r4+g++:by-token", "q8_0/r4@avx2+g++:by-token"), "q8_0/r4+g++:by-token");
  EXPECT_EQ(as_typed("r4@avx2", "q8_0/r4@avx2"), "q8_0/r4@avx2");
  EXPECT_EQ(as_typed("ggml:../b:no-repack", "q8_0/ggml:b@zen4:no-repack"), "q8_0/ggml:b:no-repack");
  EXPECT_EQ(as_typed("file:a+b.c", "file:a+b.c#q8_0/x@avx2+clang"), "file:a+b.c#q8_0/x+clang");
}

TEST(Migration, KnowsTheShapesThatHaveExperts) {
  const tb::Run run = with_candidate("dot", "q8_0/dot@avx2");
  int models = 0;
  for (const Cell& cell : run.plan.cells) {
    if (cell.workload.level() != Level::kModel) continue;
    EXPECT_TRUE(cell.workload.routed());
    ++models;
  }
  EXPECT_GT(models, 0);
}

}  // namespace
}  // namespace tb
