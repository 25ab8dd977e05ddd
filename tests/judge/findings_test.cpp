#include "judge/findings/findings.h"

#include <gmock/gmock.h>

#include "helpers/fixtures.h"
#include "judge/findings/dead_ends.h"
#include "judge/made_up_archive.h"
#include "plan/archive.h"
#include "records/run_folder.h"

namespace tb {
namespace {

using test::shared_cell;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> candidates_for(const Query& query) {
  Run run = shared_cell(Level::kGemm, {{"q8_0/dot@avx2"},
                                       {"q8_0/r4@avx512vnni", 2},
                                       {"q8_0/r4-split@avx2", 0.5},
                                       {"q8_0/dot@avx2:slower-5", 0.95},
                                       {"q8_0/dot@avx2:repacked"}});
  run.machine.cpu = "AMD EPYC 9354";
  run.machine.microarchitecture = "Zen 4";
  const auto runs = test::archive_of({run});
  check_names(query, runs);
  std::vector<std::string> ids;
  for (const Finding& each : search_findings(runs, query).found)
    ids.push_back(each.claim->candidate);
  return ids;
}

TEST(Findings, AreFoundByNamesAsPeopleTypeThem) {
  const std::string winner = "q8_0/r4@avx512vnni";
  const std::string loser = "q8_0/r4-split@avx2";
  EXPECT_THAT(candidates_for({.formats = {"Q8-0"}, .cpus = {"epyc Zen-4"}}),
              ElementsAre(loser, winner));
  EXPECT_THAT(candidates_for({.kernels = {"R4"}}), ElementsAre(winner));
  EXPECT_THAT(candidates_for({.kernels = {"q8_0/r4_split"}}), ElementsAre(loser));
  EXPECT_THAT(candidates_for({.tiers = {"AVX-512 VNNI"}}), ElementsAre(winner));
  EXPECT_THAT(candidates_for({.verdicts = {"Negative"}}), ElementsAre(loser));
  EXPECT_THAT(candidates_for({.verdicts = {"win", "open"}}), ElementsAre(winner));
  EXPECT_THAT(candidates_for({.kernels = {"r4"}, .tiers = {"avx2"}}), IsEmpty());
  EXPECT_THAT(candidates_for({.cpus = {"zen 3"}}), IsEmpty());
  EXPECT_THAT(candidates_for({.phases = {"decode"}}), IsEmpty());
  EXPECT_THROW(candidates_for({.verdicts = {"negativ"}}), InputError);
}

TEST(Findings, NameAnArmByAnyStartOfItsFields) {
  const ArmId file = parse_arm("file:k.cpp#q8_0/mine@avx2+clang");
  const ArmId build = parse_arm("q4_0/ggml:base@haswell:no-repack");
  for (const char* typed : {"file", "file:k.cpp", "mine", "mine@avx2", "file:k.cpp#q8_0/mine"})
    EXPECT_TRUE(names_kernel(typed, file)) << typed;
  for (const char* typed : {"ggml", "ggml:base", "q4_0/ggml:base@haswell"})
    EXPECT_TRUE(names_kernel(typed, build)) << typed;
  for (const char* typed : {"", "k.cpp", "min", "ggml:bas", "mine@ssse3", "q4_0/"})
    EXPECT_FALSE(names_kernel(typed, file) || names_kernel(typed, build)) << typed;
}

Run duel(Level level, double speed, const char* source = "first") {
  return shared_cell(level, {{"dot@avx2"}, {"a@avx2", speed, Exactness::kReordered, source}});
}

std::vector<std::string> dead_ends_after(const std::vector<Run>& runs,
                                         const Run& planned = duel(Level::kGemm, 1)) {
  return dead_ends_in(test::archive_of(runs), planned);
}

TEST(DeadEnds, NeedTheSameSourcesAndMachine) {
  const tb::Run negative = duel(Level::kGemm, 1);
  EXPECT_THAT(dead_ends_after({negative}),
              ElementsAre(AllOf(HasSubstr("a@avx2 vs dot@avx2, prefill"), HasSubstr("tie at gemm"),
                                HasSubstr("run0"))));
  EXPECT_THAT(dead_ends_after({duel(Level::kGemm, 1, "second")}), IsEmpty());
  tb::Run planned = negative;
  for (auto& [id, arm] : planned.arms) arm.compiler = "clang 19";
  EXPECT_THAT(dead_ends_after({negative}, planned),
              ElementsAre(HasSubstr("g++ 12 and not clang 19")));
  planned.machine.cpu = "Another CPU";
  EXPECT_THAT(dead_ends_after({negative}, planned), IsEmpty());
}

TEST(DeadEnds, AreOverturnedOnlyByALaterWinAsDeep) {
  const tb::Run negative = duel(Level::kGemm, 1);
  EXPECT_THAT(dead_ends_after({negative, duel(Level::kGemm, 2)}), IsEmpty());
  EXPECT_EQ(dead_ends_after({negative, duel(Level::kKernel, 2)}).size(), 1);
  EXPECT_EQ(dead_ends_after({duel(Level::kGemm, 2), negative}).size(), 1);
}

TEST(DeadEnds, AreFoundBesideADamagedRunInTheWorkingDirectory) {
  namespace fs = std::filesystem;
  const test::TempDir folder;
  const tb::Run negative = duel(Level::kGemm, 1);
  for (const char* name : {"results/good", "results/damaged"}) {
    fs::create_directories(folder.path() / name);
    tb::Run run = negative;
    for (const Visit& visit : negative.records.visits) {
      append_record(run, folder.path() / name, record_line(visit));
    }
    save_run(negative, {}, folder.path() / name);
  }
  static_cast<void>(folder.write("results/damaged/samples.jsonl", "{\n"));
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  EXPECT_THAT(known_dead_ends(negative), ElementsAre(HasSubstr("results/good")));
  fs::current_path(before);
}

}  // namespace
}  // namespace tb
