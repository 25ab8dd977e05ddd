#include "machine/warnings.h"

#include <gmock/gmock.h>

#include <map>

namespace tb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Two cores of two siblings each are ours. CPU 4 is not, and is busy.
struct Warnings : testing::Test {
  static std::string load_table(const std::string& own_ticks, int others_ticks) {
    std::string text = "cpu  9 9 9 9 9 9 9 9 0 0\n";
    for (int cpu = 0; cpu < 4; ++cpu) text += "cpu" + std::to_string(cpu) + " " + own_ticks + "\n";
    return text + "cpu4 " + std::to_string(others_ticks) + " 0 0 0 0 0 0 0 0 0\n";
  }

  std::vector<std::string> look(int threads = 2) {
    files["/proc/stat"] = load_table(before, 1000);
    return measuring_warnings(
        threads, topology, [&](const std::string& path) { return files[path]; },
        [&] { files["/proc/stat"] = load_table(after, 1100); });
  }

  Topology topology{.cpus = {{0, 0}, {1, 0}, {2, 1}, {3, 1}}};
  std::map<std::string, std::string> files;
  std::string before = "1000 0 0 1000 0 0 0 0 0 0";
  std::string after = "1001 0 0 1099 0 0 0 0 0 0";
};

TEST_F(Warnings, Wsl2InventsItsTopology) {
  files["/proc/sys/kernel/osrelease"] = "5.15.153.1-microsoft-standard-WSL2\n";
  EXPECT_THAT(look(), ElementsAre(HasSubstr("WSL2 invents its topology")));
}

TEST_F(Warnings, AQuietMachineOrOneThatTellsNothingHasNone) {
  EXPECT_THAT(look(), IsEmpty());
  before = after = "";
  EXPECT_THAT(look(), IsEmpty());
}

TEST_F(Warnings, TheGovernorOfAnyOfOurCpus) {
  const auto governor = [&](const std::string& cpu) -> std::string& {
    return files["/sys/devices/system/cpu/" + cpu + "/cpufreq/scaling_governor"];
  };
  governor("cpu0") = "performance\n";
  governor("cpu4") = "ondemand\n";
  EXPECT_THAT(look(), IsEmpty());
  governor("cpu2") = governor("cpu3") = "powersave\n";
  EXPECT_THAT(look(), ElementsAre(HasSubstr("'powersave'")));
}

TEST_F(Warnings, LoadOnOurCpus) {
  after = "1020 0 10 1070 0 0 0 0 0 0";
  EXPECT_THAT(look(), ElementsAre(HasSubstr("keep 1.2 of the 4 usable CPUs busy")));
}

TEST_F(Warnings, TimeStolenNowOrInThePast) {
  after = "1000 0 0 1090 0 0 0 10 0 0";
  EXPECT_THAT(look(), ElementsAre(HasSubstr("gives 10%")));
  before = "1000 0 0 1000 0 0 0 250 0 0";
  after = "1000 0 0 1100 0 0 0 250 0 0";
  EXPECT_THAT(look(), ElementsAre(HasSubstr("gives 20%")));
}

TEST_F(Warnings, MoreThreadsThanCoresOrQuota) {
  EXPECT_THAT(look(3), ElementsAre(HasSubstr("`--threads 2`")));
  topology.cpu_quota = 1.5;
  EXPECT_THAT(look(1), IsEmpty());
  EXPECT_THAT(look(2), ElementsAre(HasSubstr("quota of 1.5")));
}

}  // namespace
}  // namespace tb
