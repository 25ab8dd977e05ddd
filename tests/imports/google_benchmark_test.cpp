#include <gmock/gmock.h>

#include "imports/import.h"

namespace tb {
namespace {

Imported report_of(const std::string& entries) {
  return parse_results(R"({"context": {"host_name": "h"}, "benchmarks": [)" + entries + "]}");
}

TEST(ImportedBenchmarks, JoinRepetitionsAndIgnoreTheirAggregates) {
  const Imported imported = report_of(R"(
      {"name": "a", "run_type": "iteration", "real_time": 1, "time_unit": "ms", "GB": 4},
      {"name": "b_mean", "run_type": "iteration", "real_time": 2, "time_unit": "s"},
      {"name": "a", "run_type": "iteration", "real_time": 3000, "time_unit": "us", "GB": 2},
      {"name": "a_cv", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN})");
  ASSERT_EQ(imported.rows.size(), 2);
  EXPECT_EQ(imported.rows[0].ns, 2e6);
  EXPECT_EQ(imported.rows[0].repetitions, 2);
  EXPECT_EQ(imported.rows[0].counters.at("GB"), 3);
  EXPECT_NEAR(*imported.rows[0].spread, 0.7071, 1e-4);
  EXPECT_EQ(imported.rows[1].test, "b_mean");
  EXPECT_EQ(imported.rows[1].ns, 2e9);
}

TEST(ImportedBenchmarks, FallBackOnAggregates) {
  const Imported imported = report_of(R"(
      {"name": "a_mean", "real_time": 50, "repetitions": 5}, {"name": "a_median", "real_time": 49},
      {"name": "a_stddev", "real_time": 5}, {"name": "a_BigO", "big_o": "N"})");
  ASSERT_EQ(imported.rows.size(), 1);
  const ImportedRow& row = imported.rows[0];
  EXPECT_EQ(std::tie(row.test, row.ns, row.spread, row.repetitions), std::tuple("a", 50, 0.1, 5));
  EXPECT_THAT(imported.notes, testing::ElementsAre(testing::HasSubstr("BigO")));
}

TEST(ImportedBenchmarks, KeepAnErrorWithoutItsTime) {
  const Imported imported = report_of(
      R"({"name": "a", "error_occurred": true, "error_message": "no /home/ann/x", "real_time": 0})");
  EXPECT_EQ(imported.rows.at(0).error, "failed: no x");
  EXPECT_FALSE(imported.rows[0].ns);
}

TEST(ImportedBenchmarks, RefuseAnUnknownUnit) {
  EXPECT_THAT([] { report_of(R"({"name": "a", "real_time": 1, "time_unit": "min"})"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("benchmark 'a': time_unit")));
}

}  // namespace
}  // namespace tb
