#include "results/archive.h"

#include <gmock/gmock.h>

#include <fstream>

#include "helpers/fixtures.h"
#include "results/made_up_run.h"
#include "results/markdown.h"
#include "results/summary.h"
#include "support/files.h"

namespace tb {
namespace {

class Archive : public testing::Test {
 protected:
  Archive() {
    const Records records = std::exchange(run_.records, {});
    for (const Visit& visit : records.visits) append_record(run_, folder(), record_line(visit));
    append_record(run_, folder(), record_line(records.roofs[0]));
    save_run(run_, folder());
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return dir_.path(); }

  void edit(const char* file, const std::string& from, const std::string& to) const {
    std::string text = read_file(folder() / file);
    replace_file(folder() / file, text.replace(text.find(from), from.size(), to));
  }

  void expect_refusal(const std::string& message) const {
    EXPECT_THAT([&] { load_run(folder()); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  }

  test::TempDir dir_;
  tb::Run run_ = test::MadeUpRun({{Level::kKernel, 1.31}, {Level::kGemm, 1.01}}).run;
};

TEST_F(Archive, VerdictsAreTheSameAfterStoringAndCompressing) {
  run_.complete = true;
  save_run(run_, folder());
  EXPECT_FALSE(std::filesystem::exists(folder() / "samples.jsonl"));
  EXPECT_EQ(to_json(judge(load_run(folder()))), to_json(judge(run_)));
}

TEST_F(Archive, ALineCutShortCostsNothingElse) {
  std::ofstream(folder() / "samples.jsonl", std::ios::app) << R"({"kind":"visit","pa)";
  EXPECT_EQ(load_run(folder()).records.visits.size(), 10U);
  mend_samples(folder());
  append_record(run_, folder(), record_line(CellFailure{0, 1, "crashed"}));
  EXPECT_EQ(load_run(folder()).records.failures.size(), 1U);
}

TEST_F(Archive, ANewerSchemaIsRefusedByNumber) {
  edit("run.json", R"("schema": 1)", R"("schema": 99)");
  expect_refusal("run.json: schema 99 is newer");
}

TEST_F(Archive, ARecordOfAnUnknownCellIsRefusedByLine) {
  edit("samples.jsonl", R"("pass":1,"cell":0)", R"("pass":1,"cell":7)");
  expect_refusal("samples.jsonl:2: damaged");
}

TEST_F(Archive, AClaimOfAnUnknownSeatIsRefused) {
  edit("run.json", R"("candidate":1)", R"("candidate":2)");
  expect_refusal("run.json: damaged");
}

TEST_F(Archive, TruncatedSamplesOfACompleteRunAreRefused) {
  run_.complete = true;
  save_run(run_, folder());
  std::filesystem::resize_file(folder() / "samples.jsonl.gz", 60);
  expect_refusal("samples.jsonl.gz: damaged");
}

TEST_F(Archive, TheSummaryAndMarkdownShowANegativeResult) {
  run_.name = "<b>|";
  const Verdicts verdicts = judge(run_);
  using testing::HasSubstr;
  EXPECT_THAT(summary_text(run_, verdicts),
              testing::AllOf(HasSubstr("NEGATIVE: survives to kernel"), HasSubstr("1.31x win"),
                             HasSubstr("UNFINISHED")));
  EXPECT_THAT(markdown_text(run_, verdicts),
              testing::AllOf(HasSubstr("**Negative results**"), HasSubstr(R"(\<b\>\|)")));
}

TEST(Paths, OnlyTheFileNameOfAnAbsolutePathIsKept) {
  EXPECT_EQ(without_folders(R"(name = "/home/ann/my models/a.gguf" # from /srv/x/b.gguf)"),
            R"(name = "a.gguf" # from b.gguf)");
  EXPECT_EQ(without_folders("q8_0/r4 and 1 / 2 and models/a.gguf"),
            "q8_0/r4 and 1 / 2 and models/a.gguf");
}

}  // namespace
}  // namespace tb
