#include "records/run_folder.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <set>

#include "execute/working_folder.h"
#include "helpers/fixtures.h"
#include "judge/made_up_run.h"
#include "records/folder_lock.h"
#include "render/markdown.h"
#include "render/summary.h"
#include "support/files.h"

namespace tb {
namespace {

// While it lives, no file can grow beyond `bytes`.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;

 private:
  sighandler_t handler_;
  rlimit before_{};
};

class Archive : public testing::Test {
 protected:
  Archive() {
    const Records records = std::exchange(run_.records, {});
    for (const Visit& visit : records.visits) append_record(run_, folder(), record_line(visit));
    append_record(run_, folder(), record_line(records.roofs[0]));
    store_run(run_, folder());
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

  [[nodiscard]] std::set<std::string> file_names() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder()))
      names.insert(entry.path().filename());
    return names;
  }

  test::TempDir dir_;
  tb::Run run_ = test::MadeUpRun({{Level::kKernel, 1.31}, {Level::kGemm, 1.01}}).run;
};

TEST_F(Archive, VerdictsAreTheSameAfterStoringAndCompressing) {
  run_.complete = true;
  store_run(run_, folder());
  EXPECT_FALSE(std::filesystem::exists(folder() / "samples.jsonl"));
  EXPECT_EQ(test::json_of(judge(load_run(folder()))), test::json_of(judge(run_)));
}

TEST_F(Archive, ARecordCutShortAtAnyByteCostsNothingElse) {
  const std::filesystem::path samples = folder() / "samples.jsonl";
  const std::string before = read_file(samples);
  const std::string line = record_line(run_.records.visits.back());
  for (size_t kept = 0; kept < line.size(); ++kept) {
    {
      const FullDisk disk(before.size() + kept);
      tb::Run doomed = run_;
      ASSERT_THROW(append_record(doomed, folder(), line), std::system_error);
    }
    ASSERT_EQ(read_file(samples), before + line.substr(0, kept));
    ASSERT_EQ(load_run(folder()).records.visits.size(), 10U) << kept;
    mend_samples(folder());
    ASSERT_EQ(read_file(samples), before);
  }
}

TEST_F(Archive, AFullDiskWhileARunIsCompletedLosesNothing) {
  run_.scenarios[0].text = std::string(8000, '#');  // so that run.json is the last file to fit
  run_.complete = true;
  bool compressed_when_it_failed = false;
  for (rlim_t room = 0; !load_run(folder()).complete; room += 500) {
    try {
      const FullDisk disk(room);
      store_run(run_, folder());
    } catch (const std::system_error& error) {
      ASSERT_TRUE(is_out_of_space(error));
      compressed_when_it_failed = file_names().contains("samples.jsonl.gz");
    }
    ASSERT_EQ(load_run(folder()).records.visits.size(), 10U) << room;
    ASSERT_THAT(file_names(), testing::Each(testing::Not(testing::EndsWith(".tmp"))));
  }
  EXPECT_TRUE(compressed_when_it_failed);
}

TEST_F(Archive, WhatAKillLeavesInACompleteRunIsRemovedLater) {
  run_.complete = true;
  store_run(run_, folder());
  for (const char* name :
       {"samples.jsonl", "paths.json", "hashes.json", "run.json.77.tmp", "notes.tmp"}) {
    replace_file(folder() / name, "{}");
  }
  remove_working_files(folder());
  EXPECT_THAT(file_names(),
              testing::ElementsAre("notes.tmp", "run.json", "samples.jsonl.gz", "verdicts.json"));
}

TEST_F(Archive, SamplesWithoutTheirRunAreNotOverwritten) {
  std::filesystem::remove(folder() / "run.json");
  EXPECT_THROW(create_run_folder(folder()), InputError);
}

TEST_F(Archive, RunsOfOneSecondGetAFolderEach) {
  for (const char* name : {"cpu/12-ab", "cpu/12-ab-2", "cpu/12-ab-3"})
    EXPECT_EQ(create_dated_folder(folder() / "cpu", "1:2", "ab"), folder() / name);
}

TEST_F(Archive, ANewerSchemaIsRefusedByNumber) {
  edit("run.json", R"("schema": 2)", R"("schema": 99)");
  expect_refusal("run.json: schema 99 is newer");
}

TEST_F(Archive, ARecordOfAnUnknownCellIsRefusedByLine) {
  edit("samples.jsonl", R"("pass":1,"cell":0)", R"("pass":1,"cell":7)");
  expect_refusal("samples.jsonl:2: damaged");
}

TEST_F(Archive, AClaimOfAnUnknownArmIsRefused) {
  edit("run.json", R"("candidate":1)", R"("candidate":2)");
  expect_refusal("run.json: damaged");
}

TEST_F(Archive, AMissingFieldOrOneOfAnotherTypeIsNamed) {
  edit("run.json", R"("seed": 0)", R"("seed": "two")");
  expect_refusal("run.json: damaged: 'seed' has the wrong type");
  edit("run.json", R"("seed":)", R"("sede":)");
  expect_refusal("run.json: damaged: key 'seed' not found");
}

TEST_F(Archive, TruncatedSamplesOfACompleteRunAreRefused) {
  run_.complete = true;
  store_run(run_, folder());
  std::filesystem::resize_file(folder() / "samples.jsonl.gz", 60);
  expect_refusal("samples.jsonl.gz: damaged");
}

TEST_F(Archive, TheSummaryAndMarkdownShowANegativeResult) {
  run_.name = "<b>|";
  const Verdicts verdicts = judge(run_);
  using testing::HasSubstr;
  EXPECT_THAT(summary_text(run_, verdicts),
              testing::AllOf(HasSubstr("a negative result"), HasSubstr("1.31x win"),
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
