#include "review/subjects.h"

#include <gmock/gmock.h>

namespace tb {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

Difference product(const char* format, std::map<std::string, uint64_t> functions,
                   int64_t experts = 1) {
  return {{.workload = {.phase = Phase::kPrefill,
                        .format = format,
                        .shape = GemmShape{.experts = experts}}},
          std::move(functions)};
}

std::vector<std::string> timed(const std::vector<Difference>& differences,
                               SubjectChoice choice = {}) {
  std::vector<std::string> names;
  for (const Subject& subject : choose_subjects(differences, choice)) {
    if (!subject.phases.empty()) names.push_back(subject.op + " " + subject.format);
  }
  return names;
}

TEST(Subjects, ADispatcherIsTimedWithTheKernelThatChangedIt) {
  const std::vector all = {product("q8_0", {{"dispatch", 0}}),
                           product("q4_k", {{"dispatch", 0}, {"kernel", 1}}),
                           product("q6_k", {{"dispatch", 0}})};
  EXPECT_THAT(timed(all), ElementsAre("MUL_MAT q4_k"));
}

TEST(Subjects, OneFunctionWithOtherVectorCodeForEachFormatIsTimedForEach) {
  EXPECT_THAT(timed({product("q4_k", {{"sgemm", 1}}), product("q5_k", {{"sgemm", 2}}),
                     product("q6_k", {{"sgemm", 2}})}),
              ElementsAre("MUL_MAT q4_k", "MUL_MAT q5_k"));
  EXPECT_THAT(timed({product("q5_k", {{"sgemm", 2}}), product("q6_k", {{"sgemm", 2}})},
                    {.every_product = true}),
              testing::SizeIs(2));
}

TEST(Subjects, OtherResultsAreNeverLeftToAnotherFormat) {
  Difference other = product("q6_k", {{"quantize", 1}});
  other.same_results = false;
  Difference third = other;
  third.probe.workload.format = "q5_k";
  EXPECT_THAT(timed({other, third}), UnorderedElementsAre("MUL_MAT q5_k", "MUL_MAT q6_k"));
}

TEST(Subjects, RecompiledNeighboursOfAPatchMayBeLeftOut) {
  std::vector all = {product("q4_0", {{"dispatch", 0}, {"inlined", 2}}),
                     product("q8_0", {{"dispatch", 0}}),
                     product("q4_k", {{"dispatch", 0}, {"kernel", 1}})};
  // Without other arithmetic anywhere, they are the patch.
  EXPECT_THAT(timed(all, {.incidental = false}), ElementsAre("MUL_MAT q4_0", "MUL_MAT q4_k"));
  all.back().same_arithmetic = false;
  EXPECT_THAT(timed(all, {.incidental = false}), ElementsAre("MUL_MAT q4_k"));
  EXPECT_THAT(timed(all), ElementsAre("MUL_MAT q4_k", "MUL_MAT q4_0"));
  for (const Subject& subject : choose_subjects(all, {}))
    EXPECT_EQ(subject.only_shared_code, subject.format == "q8_0") << subject.format;
}

TEST(Subjects, ASecondPartOfAPatchIsTimedThoughItsBitsStay) {
  Difference first = product("q6_k", {{"dot", 1}});
  first.same_results = false;
  EXPECT_THAT(timed({first, product("f16", {{"convert", 2}})}, {.incidental = false}),
              testing::SizeIs(2));
}

TEST(Subjects, ACrashOfExpertsHasItsOwnClaim) {
  Difference experts = product("q4_k", {{"kernel", 1}}, 4);
  experts.crashes = true;
  const std::vector all = {product("q4_k", {{"kernel", 1}}), experts};
  EXPECT_THAT(timed(all), ElementsAre("MUL_MAT q4_k", "MUL_MAT_ID q4_k"));
  EXPECT_TRUE(choose_subjects(all, {}).front().experts_crash);
}

TEST(Subjects, ExpertsAreTimedOnlyForCodeOfTheirOwn) {
  const Difference dense = product("q4_k", {{"kernel", 1}});
  EXPECT_THAT(timed({product("q4_k", {{"kernel", 2}}, 4), dense}), ElementsAre("MUL_MAT q4_k"));
  EXPECT_THAT(timed({product("q4_k", {{"kernel", 2}, {"routing", 0}}, 4), dense}),
              ElementsAre("MUL_MAT q4_k", "MUL_MAT_ID q4_k"));
}

}  // namespace
}  // namespace tb
