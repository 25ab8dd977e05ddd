#include "machine/likwid.h"

#include <gmock/gmock.h>

#include "helpers/fixtures.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

std::vector<std::string> likwid_sample(const char* name) {
  return split(read_file(test::shared_dir() / "samples/likwid" / name), "\n");
}

TEST(Likwid, TheBenchsBandwidthAndCpusAreRead) {
  TB_REQUIRE_SHARED();
  const std::optional<BenchReading> reading =
      parse_likwid_bench(likwid_sample("bench-load_avx.txt"));
  ASSERT_TRUE(reading);
  EXPECT_DOUBLE_EQ(reading->gb_s, 28.6584);
  EXPECT_THAT(reading->cpus, testing::ElementsAre(0, 1));
}

TEST(Likwid, ARefusalGivesNoFiguresAndIsQuotedWithoutTheBanner) {
  TB_REQUIRE_SHARED();
  const ChildOutput output{{.code = 1}, likwid_sample("perfctr-no-access.txt")};
  EXPECT_FALSE(parse_likwid_bench(output.lines));
  EXPECT_TRUE(parse_likwid_csv(output.lines).events.empty());
  EXPECT_THAT(likwid_complaint(output),
              testing::StartsWith("exited with status 1: Cannot get access"));
}

TEST(Likwid, AMarkedRegionsTablesAreSummedOverCpusAndCounters) {
  const LikwidTables tables = parse_likwid_csv({
      "STRUCT,Info,3,,,",
      "CPU name:,Some CPU,,,,",
      "TABLE,Region calls,Group 1 Raw,MEM,4,",
      "Region Info,HWThread 0,HWThread 4,,,",
      "RDTSC Runtime [s],1.0,1.0,,,",
      "call count,20,20,,,",
      "Event,Counter,HWThread 0,HWThread 4,,",
      "INSTR_RETIRED_ANY,FIXC0,100,300,,",
      "CAS_COUNT_RD,MBOX0C0,7,0,,",
      "CAS_COUNT_RD,MBOX1C0,8,0,,",
      "CAS_COUNT_WR,MBOX7C1,-,-,,",
      "TABLE,Region calls,Group 1 Raw STAT,MEM,4,",
      "Event,Counter,Sum,Min,Max,Avg",
      "INSTR_RETIRED_ANY STAT,FIXC0,400,100,300,200",
      "TABLE,Region calls,Group 1 Metric,MEM,2,",
      "Metric,HWThread 0,HWThread 4,,,",
      "CPI,0.5,1.5,,,",
      "Loads, per store,2.5e+01,nan,,,",
      "TABLE,Region calls,Group 1 Metric STAT,MEM,2,",
      "Metric,Sum,Min,Max,Avg,",
      "CPI STAT,2,0.5,1.5,1,",
  });
  using testing::FieldsAre;
  using testing::Pair;
  EXPECT_THAT(tables.events,
              testing::ElementsAre(Pair("CAS_COUNT_RD", 15), Pair("INSTR_RETIRED_ANY", 400)));
  EXPECT_THAT(tables.metrics,
              testing::ElementsAre(FieldsAre("CPI", 2, 1), FieldsAre("Loads, per store", 25, 25)));
}

TEST(Likwid, TheLoadKernelIsTheWidestThatTheCpuHas) {
  EXPECT_EQ(widest_load_kernel({"x86_64", "", {"avx", "avx512f"}}), "load_avx512");
  EXPECT_EQ(widest_load_kernel({"x86_64", "", {"avx"}}), "load_avx");
  EXPECT_EQ(widest_load_kernel({"x86_64", "", {"ssse3"}}), "load_sse");
}

}  // namespace
}  // namespace tb
