#include "machine/arm_cpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace tb {
namespace {

struct HwcapBit {
  std::string_view name;
  int word;  // 1 for AT_HWCAP, 2 for AT_HWCAP2
  int bit;
};

constexpr auto kHwcapBits = std::to_array<HwcapBit>({
    {"fp", 1, 0},
    {"asimd", 1, 1},
    {"fphp", 1, 9},
    {"asimdhp", 1, 10},
    {"asimddp", 1, 20},
    {"sve", 1, 22},
    {"sve2", 2, 1},
    {"svei8mm", 2, 9},
    {"svebf16", 2, 12},
    {"i8mm", 2, 13},
    {"bf16", 2, 14},
    {"sme", 2, 23},
    {"sme2", 2, 37},
});

struct ArmPart {
  unsigned implementer;
  unsigned part;
  std::string_view name;
};

constexpr auto kArmParts = std::to_array<ArmPart>({
    {0x41, 0xd03, "Cortex-A53"},  {0x41, 0xd05, "Cortex-A55"},  {0x41, 0xd08, "Cortex-A72"},
    {0x41, 0xd0b, "Cortex-A76"},  {0x41, 0xd41, "Cortex-A78"},  {0x41, 0xd44, "Cortex-X1"},
    {0x41, 0xd46, "Cortex-A510"}, {0x41, 0xd47, "Cortex-A710"}, {0x41, 0xd80, "Cortex-A520"},
    {0x41, 0xd81, "Cortex-A720"}, {0x41, 0xd85, "Cortex-X925"}, {0x41, 0xd87, "Cortex-A725"},
    {0x41, 0xd0c, "Neoverse N1"}, {0x41, 0xd49, "Neoverse N2"}, {0x41, 0xd8e, "Neoverse N3"},
    {0x41, 0xd40, "Neoverse V1"}, {0x41, 0xd4f, "Neoverse V2"}, {0x41, 0xd84, "Neoverse V3"},
    {0x46, 0x001, "A64FX"},       {0x51, 0x001, "Oryon"},       {0xc0, 0xac3, "AmpereOne"},
});

}  // namespace

Cpu decode_hwcaps(uint64_t hwcap, uint64_t hwcap2, const std::string& core_name) {
  Cpu cpu{.architecture = "aarch64",
          .name = core_name,
          .microarchitecture = core_name,
          .hypervisor = "unknown"};
  for (const HwcapBit& feature : kHwcapBits) {
    const uint64_t word = feature.word == 1 ? hwcap : hwcap2;
    if ((word >> feature.bit & 1) != 0) cpu.features.emplace(feature.name);
  }
  return cpu;
}

bool is_arm_feature(std::string_view name) {
  return std::ranges::count(kHwcapBits, name, &HwcapBit::name) > 0;
}

std::string arm_core_name(unsigned implementer, unsigned part) {
  for (const ArmPart& known : kArmParts) {
    if (known.implementer == implementer && known.part == part) return std::string(known.name);
  }
  return fmt::format("Arm implementer {:#x} part {:#x}", implementer, part);
}

std::string arm_core_spelling(const std::string& name) {
  for (const ArmPart& known : kArmParts) {
    if (same_name(known.name, name)) return std::string(known.name);
  }
  return name;
}

}  // namespace tb
