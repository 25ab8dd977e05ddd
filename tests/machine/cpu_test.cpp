#include "machine/cpu.h"

#include <gmock/gmock.h>

#include "machine/arm_cpu.h"
#include "machine/dump.h"
#include "machine/x86_cpu.h"

namespace tb {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;

constexpr uint64_t kAllStates = 0x600e7;

// An Intel CPU with AVX2, AVX-512F, AMX, VEX VNNI and AVX10.2.
CpuidLeaves future_xeon() {
  return {{{0, 0}, {0x24, 0x756e6547, 0x6c65746e, 0x49656e69}},
          {{1, 0}, {0x00400f10, 0, 1U << 9 | 1U << 27 | 1U << 28, 1U << 26}},
          {{7, 0}, {1, 1U << 5 | 1U << 16, 0, 1U << 24}},
          {{7, 1}, {1U << 4, 0, 0, 1U << 19}},
          {{0x24, 0}, {0, 0x70002, 0, 0}}};
}

TEST(Cpuid, ReportsAvx10WithEveryVersionUpToItsOwn) {
  const Cpu cpu = decode_cpuid(future_xeon(), kAllStates);
  EXPECT_THAT(cpu.features, ElementsAre("amx_tile", "avx", "avx10", "avx10_1", "avx10_2", "avx2",
                                        "avx512f", "avx_vnni", "sse2", "ssse3"));
  EXPECT_THAT(cpu.disabled, IsEmpty());
  EXPECT_EQ(cpu.microarchitecture, "family 19 model 1");
  EXPECT_EQ(cpu.name, "GenuineIntel");
}

TEST(Cpuid, FeaturesWhoseRegistersTheOsDoesNotSaveAreDisabled) {
  EXPECT_THAT(decode_cpuid(future_xeon(), 0xe7).disabled, ElementsAre("amx_tile"));
  const Cpu cpu = decode_cpuid(future_xeon(), 0x7);
  EXPECT_THAT(cpu.disabled, ElementsAre("amx_tile", "avx10", "avx10_1", "avx10_2", "avx512f"));
  EXPECT_THAT(cpu.features, Contains("avx2"));
}

TEST(Cpuid, WithoutOsxsaveOnlySseIsUsable) {
  CpuidLeaves leaves = future_xeon();
  leaves[{1, 0}][2] &= ~(1U << 27);
  EXPECT_THAT(decode_cpuid(leaves, kAllStates).features, ElementsAre("sse2", "ssse3"));
}

TEST(Cpuid, IgnoresLeavesAndSubleavesBeyondThoseAnnounced) {
  CpuidLeaves leaves = future_xeon();
  leaves[{7, 0}][0] = 0;
  EXPECT_FALSE(decode_cpuid(leaves, kAllStates).features.contains("avx_vnni"));
  leaves[{0, 0}][0] = 6;
  EXPECT_FALSE(decode_cpuid(leaves, kAllStates).features.contains("avx2"));
}

TEST(Cpuid, NamesTheHypervisor) {
  CpuidLeaves leaves = future_xeon();
  EXPECT_EQ(decode_cpuid(leaves, kAllStates).hypervisor, "none");
  leaves[{1, 0}][2] |= 1U << 31;
  EXPECT_EQ(decode_cpuid(leaves, kAllStates).hypervisor, "unnamed");
  leaves[{0x40000000, 0}] = {0x40000001, 0x4b4d564b, 0x564b4d56, 0x4d};
  EXPECT_EQ(decode_cpuid(leaves, kAllStates).hypervisor, "KVM");
}

TEST(Hwcaps, TellsDotProductFromMatrixMultiplyAndSve) {
  EXPECT_THAT(decode_hwcaps(0x100003, 0, "").features, ElementsAre("asimd", "asimddp", "fp"));
  EXPECT_THAT(decode_hwcaps(0x400002, 0x2002, "").features,
              ElementsAre("asimd", "i8mm", "sve", "sve2"));
}

TEST(FolderName, TellsApartCpusThatShareABrandString) {
  const auto epyc = [](unsigned family, unsigned model) {
    return folder_name({.name = "AMD EPYC",
                        .microarchitecture = x86_microarchitecture("AuthenticAMD", family, model)});
  };
  EXPECT_EQ(epyc(25, 1), "amd-epyc-zen3");
  EXPECT_EQ(epyc(25, 17), "amd-epyc-zen4");
  EXPECT_EQ(epyc(27, 2), "amd-epyc-family27model2");
}

TEST(FolderName, DropsTrademarksClocksAndPathCharacters) {
  EXPECT_EQ(folder_name({.name = "Intel(R) Xeon(R) CPU E5-2690 v4 @ 2.60GHz",
                         .microarchitecture = "Broadwell"}),
            "intel-xeon-e5-2690-v4-broadwell");
  EXPECT_EQ(folder_name({.name = "Neoverse N1", .microarchitecture = "Neoverse N1"}),
            "neoverse-n1");
  EXPECT_EQ(folder_name({.architecture = "x86_64", .name = "../.."}), "x86_64");
}

// The kernel hides some of the newer features, but lists none that is unusable.
TEST(HostCpu, HasEveryFeatureThatTheKernelLists) {
  const Cpu listed = read_dump("/proc/cpuinfo").cpu;
  EXPECT_EQ(host_cpu().architecture, listed.architecture);
  EXPECT_THAT(host_cpu().features, IsSupersetOf(listed.features));
}

}  // namespace
}  // namespace tb
