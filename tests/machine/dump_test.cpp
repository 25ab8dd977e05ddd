#include "machine/dump.h"

#include <gmock/gmock.h>

#include "helpers/fixtures.h"
#include "support/error.h"
#include "support/files.h"
#include "support/random.h"

namespace tb {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string sample_dump(const std::string& name) {
  return read_file(test::shared_dir() / "samples" / (name + ".txt"));
}

std::string last_replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.rfind(from), from.size(), to);
}

Cpu cpu_of(std::string_view text, const std::string& source = "dump") {
  return parse_dump(text, source).cpu;
}

void expect_refusal(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { cpu_of(text, "dump"); }, ThrowsMessage<InputError>(HasSubstr(message)));
}

TEST(Dump, CpuidAndCpuinfoAgreeOnOneMicroarchitecture) {
  TB_REQUIRE_SHARED();
  for (const auto& [cpuid, cpuinfo] : {std::pair{"zen4-7600x", "zen4-epyc9654"},
                                       {"zen5-9700x", "zen5-9950x"},
                                       {"arrowlake-265k", "arrowlake-285"}}) {
    const Cpu decoded = cpu_of(sample_dump(std::string("cpuid/") + cpuid), cpuid);
    const Cpu listed = cpu_of(sample_dump(std::string("cpuinfo/") + cpuinfo), cpuinfo);
    EXPECT_EQ(decoded.features, listed.features) << cpuid;
    EXPECT_EQ(decoded.microarchitecture, listed.microarchitecture);
  }
}

TEST(Dump, AFeatureCountsOnlyIfEveryLogicalCpuHasIt) {
  TB_REQUIRE_SHARED();
  const std::string text = sample_dump("cpuid/whole-alderlake-1220p");
  EXPECT_TRUE(cpu_of(text, "").features.contains("avx_vnni"));
  EXPECT_FALSE(cpu_of(last_replaced(text, "00000007: 00400810", "00000007: 00400800"), "")
                   .features.contains("avx_vnni"));
}

TEST(Dump, ASmallSaveAreaShowsThatTheOsHasDisabledAvx512) {
  TB_REQUIRE_SHARED();
  const Cpu cpu = cpu_of(
      last_replaced(sample_dump("cpuid/zen4-7600x"), "000002E7-00000980", "000002E7-00000340"), "");
  EXPECT_TRUE(cpu.disabled.contains("avx512_vnni"));
  EXPECT_TRUE(cpu.features.contains("avx2"));
}

TEST(Dump, UntaggedSubleavesCountUp) {
  TB_REQUIRE_SHARED();
  std::string text = sample_dump("cpuid/zen5-9700x");
  text.replace(text.find("[SL 01]", text.find("CPUID 00000007")), 7, "");
  EXPECT_TRUE(cpu_of(text, "").features.contains("avx_vnni"));
}

TEST(Dump, ArmCoresOfTwoKindsAreTwoClasses) {
  const auto core = [](const std::string& part) {
    return "processor : 0\nFeatures : fp asimd\nCPU implementer : 0x41\nCPU part : " + part +
           "\n\n";
  };
  EXPECT_THAT(cpu_of(core("0xd05") + core("0xd05") + core("0xd0b"), "").core_classes,
              testing::ElementsAre(CoreClass{"Cortex-A76", 1}, CoreClass{"Cortex-A55", 2}));
}

TEST(Dump, DamageIsRefusedWithItsPlace) {
  TB_REQUIRE_SHARED();
  const std::string cpuid = sample_dump("cpuid/zen2-3900x");
  expect_refusal(last_replaced(cpuid, "219C91A9", "219C91AZ"), "dump:8: expected 'CPUID leaf");
  expect_refusal(last_replaced(cpuid, "-219C91A9", ""), "dump:8: expected 'CPUID leaf");
  expect_refusal(cpuid.substr(0, cpuid.find("CPUID 00000007")),
                 "dump:2: the logical CPU that starts here lacks leaf 00000007");
  const std::string cpuinfo = sample_dump("cpuinfo/zen4-epyc9654");
  expect_refusal(cpuinfo.substr(0, cpuinfo.find("flags")),
                 "dump:1: this processor has no line 'flags'");
  expect_refusal(cpuinfo.substr(0, cpuinfo.find("avx2")),
                 "dump:20: the dump ends within the flags");
  expect_refusal(last_replaced(cpuinfo, ": 17\n", ": x\n"), "dump:4: 'model' is not a number");
  expect_refusal("", "dump: is neither");
  expect_refusal("\xff\xfeX", "UTF-16");
}

TEST(Dump, RandomDamageGivesACpuOrAnInputError) {
  TB_REQUIRE_SHARED();
  Random random(1);
  for (const char* name : {"cpuid/zen5-9700x", "cpuinfo/zen5-9950x", "cpuinfo/graviton3-v1"}) {
    const std::string intact = sample_dump(name);
    for (int round = 0; round < 300; ++round) {
      std::string text =
          intact.substr(0, round % 2 == 0 ? intact.size() : 1 + random.below(intact.size()));
      text[random.below(text.size())] = static_cast<char>(random.next());
      try {
        EXPECT_FALSE(folder_name(cpu_of(text, name)).empty());
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::StartsWith(name));
      }
    }
  }
}

}  // namespace
}  // namespace tb
