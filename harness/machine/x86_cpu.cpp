#include "machine/x86_cpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <span>

#include "support/text.h"

namespace tb {
namespace {

enum CpuidRegister : uint8_t { kEax, kEbx, kEcx, kEdx };

// The XCR0 bits that an instruction's registers need.
constexpr uint64_t kYmmState = 0x6;
constexpr uint64_t kZmmState = 0xe6;
constexpr uint64_t kTileState = 0x60000;

constexpr uint32_t kHypervisorLeaf = 0x40000000;
constexpr uint32_t kBrandLeaf = 0x80000002;

struct FeatureBit {
  std::string_view name;
  uint32_t leaf;
  uint32_t subleaf;
  CpuidRegister word;
  int bit;
  uint64_t state = 0;
};

constexpr auto kFeatureBits = std::to_array<FeatureBit>({
    {"sse2", 1, 0, kEdx, 26},
    {"ssse3", 1, 0, kEcx, 9},
    {"sse4_1", 1, 0, kEcx, 19},
    {"sse4_2", 1, 0, kEcx, 20},
    {"popcnt", 1, 0, kEcx, 23},
    {"bmi1", 7, 0, kEbx, 3},
    {"bmi2", 7, 0, kEbx, 8},
    {"gfni", 7, 0, kEcx, 8},
    {"avx", 1, 0, kEcx, 28, kYmmState},
    {"fma", 1, 0, kEcx, 12, kYmmState},
    {"f16c", 1, 0, kEcx, 29, kYmmState},
    {"avx2", 7, 0, kEbx, 5, kYmmState},
    {"avx_vnni", 7, 1, kEax, 4, kYmmState},
    {"avx_vnni_int8", 7, 1, kEdx, 4, kYmmState},
    {"avx_vnni_int16", 7, 1, kEdx, 10, kYmmState},
    {"avx512f", 7, 0, kEbx, 16, kZmmState},
    {"avx512dq", 7, 0, kEbx, 17, kZmmState},
    {"avx512cd", 7, 0, kEbx, 28, kZmmState},
    {"avx512bw", 7, 0, kEbx, 30, kZmmState},
    {"avx512vl", 7, 0, kEbx, 31, kZmmState},
    {"avx512vbmi", 7, 0, kEcx, 1, kZmmState},
    {"avx512_vbmi2", 7, 0, kEcx, 6, kZmmState},
    {"avx512_vnni", 7, 0, kEcx, 11, kZmmState},
    {"avx512_bitalg", 7, 0, kEcx, 12, kZmmState},
    {"avx512_vpopcntdq", 7, 0, kEcx, 14, kZmmState},
    {"avx512_fp16", 7, 0, kEdx, 23, kZmmState},
    {"avx512_bf16", 7, 1, kEax, 5, kZmmState},
    {"avx10", 7, 1, kEdx, 19, kZmmState},
    {"amx_bf16", 7, 0, kEdx, 22, kTileState},
    {"amx_tile", 7, 0, kEdx, 24, kTileState},
    {"amx_int8", 7, 0, kEdx, 25, kTileState},
    {"amx_fp16", 7, 1, kEax, 21, kTileState},
});

struct ModelRange {
  unsigned family;
  unsigned first_model;
  unsigned last_model;
  std::string_view name;
};

// The first range that fits counts.
constexpr auto kAmdModels = std::to_array<ModelRange>({
    {0x17, 0x00, 0x2f, "Zen"},
    {0x17, 0x30, 0xff, "Zen 2"},
    {0x19, 0x10, 0x1f, "Zen 4"},
    {0x19, 0x00, 0x5f, "Zen 3"},
    {0x19, 0x60, 0xaf, "Zen 4"},
    {0x1a, 0x00, 0x4f, "Zen 5"},
    {0x1a, 0x60, 0x7f, "Zen 5"},
});

constexpr auto kIntelModels = std::to_array<ModelRange>({
    {6, 0x1a, 0x1a, "Nehalem"},         {6, 0x2a, 0x2a, "Sandy Bridge"},
    {6, 0x2d, 0x2d, "Sandy Bridge"},    {6, 0x3a, 0x3a, "Ivy Bridge"},
    {6, 0x3e, 0x3e, "Ivy Bridge"},      {6, 0x3c, 0x3c, "Haswell"},
    {6, 0x3f, 0x3f, "Haswell"},         {6, 0x45, 0x46, "Haswell"},
    {6, 0x3d, 0x3d, "Broadwell"},       {6, 0x4f, 0x4f, "Broadwell"},
    {6, 0x4e, 0x4e, "Skylake"},         {6, 0x5e, 0x5e, "Skylake"},
    {6, 0x55, 0x55, "Skylake SP"},      {6, 0x8e, 0x8e, "Kaby Lake"},
    {6, 0x9e, 0x9e, "Kaby Lake"},       {6, 0xa5, 0xa6, "Comet Lake"},
    {6, 0x6a, 0x6c, "Ice Lake"},        {6, 0x7d, 0x7e, "Ice Lake"},
    {6, 0x8c, 0x8d, "Tiger Lake"},      {6, 0xa7, 0xa7, "Rocket Lake"},
    {6, 0x8f, 0x8f, "Sapphire Rapids"}, {6, 0xcf, 0xcf, "Emerald Rapids"},
    {6, 0xad, 0xae, "Granite Rapids"},  {6, 0xaf, 0xaf, "Sierra Forest"},
    {6, 0x97, 0x97, "Alder Lake"},      {6, 0x9a, 0x9a, "Alder Lake"},
    {6, 0xb7, 0xb7, "Raptor Lake"},     {6, 0xba, 0xba, "Raptor Lake"},
    {6, 0xbf, 0xbf, "Raptor Lake"},     {6, 0xaa, 0xac, "Meteor Lake"},
    {6, 0xbd, 0xbd, "Lunar Lake"},      {6, 0xc5, 0xc6, "Arrow Lake"},
});

// Zero for a leaf beyond the highest that the CPU announces, where hardware returns another's data.
uint32_t cpuid_word(const CpuidLeaves& leaves, uint32_t leaf, uint32_t subleaf,
                    CpuidRegister word) {
  const auto at = [&](uint32_t l, uint32_t s, CpuidRegister w) {
    const auto found = leaves.find({l, s});
    return found != leaves.end() ? found->second[w] : 0;
  };
  if (leaf < kHypervisorLeaf && leaf > at(0, 0, kEax)) return 0;
  if (leaf == 7 && subleaf > at(7, 0, kEax)) return 0;
  return at(leaf, subleaf, word);
}

bool cpuid_bit(const CpuidLeaves& leaves, uint32_t leaf, uint32_t subleaf, CpuidRegister word,
               int bit) {
  return (cpuid_word(leaves, leaf, subleaf, word) >> bit & 1) != 0;
}

// The printable characters that these registers hold.
std::string cpuid_text(const CpuidLeaves& leaves, uint32_t leaf,
                       std::initializer_list<CpuidRegister> words) {
  std::string text;
  for (const CpuidRegister word : words) {
    for (uint32_t bytes = cpuid_word(leaves, leaf, 0, word); bytes != 0; bytes >>= 8) {
      const auto character = static_cast<char>(bytes & 0xff);
      if (character >= ' ' && character <= '~') text += character;
    }
  }
  return text;
}

std::string hypervisor_of(const CpuidLeaves& leaves) {
  if (!cpuid_bit(leaves, 1, 0, kEcx, 31)) return "none";
  const std::string signature(trim(cpuid_text(leaves, kHypervisorLeaf, {kEbx, kEcx, kEdx})));
  const std::map<std::string, std::string> known = {
      {"", "unnamed"},          {"KVMKVMKVM", "KVM"},           {"Microsoft Hv", "Hyper-V"},
      {"TCGTCGTCGTCG", "QEMU"}, {"VBoxVBoxVBox", "VirtualBox"}, {"VMwareVMware", "VMware"},
      {"XenVMMXenVMM", "Xen"}};
  return known.contains(signature) ? known.at(signature) : signature;
}

std::string microarchitecture_of(const CpuidLeaves& leaves, const std::string& vendor) {
  const uint32_t signature = cpuid_word(leaves, 1, 0, kEax);
  const unsigned base = signature >> 8 & 0xf;
  const unsigned family = base == 0xf ? base + (signature >> 20 & 0xff) : base;
  const unsigned model = (signature >> 4 & 0xf) | (base >= 6 ? signature >> 12 & 0xf0 : 0);
  return x86_microarchitecture(vendor, family, model);
}

}  // namespace

Cpu decode_cpuid(const CpuidLeaves& leaves, uint64_t xcr0) {
  const std::string vendor = cpuid_text(leaves, 0, {kEbx, kEdx, kEcx});
  std::string brand;
  for (uint32_t part = 0; part < 3; ++part) {
    brand += cpuid_text(leaves, kBrandLeaf + part, {kEax, kEbx, kEcx, kEdx});
  }
  Cpu cpu{.architecture = "x86_64",
          .name = trim(brand).empty() ? vendor : std::string(trim(brand)),
          .microarchitecture = microarchitecture_of(leaves, vendor),
          .hypervisor = hypervisor_of(leaves)};

  const bool os_uses_xsave = cpuid_bit(leaves, 1, 0, kEcx, 27);
  const auto add = [&](std::string name, uint64_t state) {
    const bool enabled = ((os_uses_xsave ? xcr0 : 0) & state) == state;
    (enabled ? cpu.features : cpu.disabled).insert(std::move(name));
  };
  for (const FeatureBit& feature : kFeatureBits) {
    if (!cpuid_bit(leaves, feature.leaf, feature.subleaf, feature.word, feature.bit)) continue;
    add(std::string(feature.name), feature.state);
    if (feature.name != "avx10") continue;
    // AVX10 has versions instead of bits, and each includes those before it.
    const uint32_t newest = cpuid_word(leaves, 0x24, 0, kEbx) & 0xff;
    for (uint32_t version = 1; version <= newest; ++version) {
      add(fmt::format("avx10_{}", version), feature.state);
    }
  }
  return cpu;
}

std::string hybrid_core_class(const CpuidLeaves& leaves) {
  constexpr uint32_t kAtom = 0x20;
  constexpr uint32_t kAmdTopologyLeaf = 0x80000026;
  if (cpuid_bit(leaves, 7, 0, kEdx, 15)) {
    return cpuid_word(leaves, 0x1a, 0, kEax) >> 24 == kAtom ? "efficiency" : "performance";
  }
  if (cpuid_bit(leaves, kAmdTopologyLeaf, 0, kEax, 30)) {
    return cpuid_word(leaves, kAmdTopologyLeaf, 0, kEbx) >> 28 != 0 ? "efficiency" : "performance";
  }
  return {};
}

bool is_x86_feature(std::string_view name) {
  if (name.starts_with("avx10"))
    return name.find_first_not_of("0123456789_", 5) == std::string_view::npos;
  return std::ranges::count(kFeatureBits, name, &FeatureBit::name) > 0;
}

std::string x86_microarchitecture(std::string_view vendor, unsigned family, unsigned model) {
  std::span<const ModelRange> ranges;
  if (vendor == "AuthenticAMD") ranges = kAmdModels;
  if (vendor == "GenuineIntel") ranges = kIntelModels;
  for (const ModelRange& range : ranges) {
    if (range.family == family && range.first_model <= model && model <= range.last_model) {
      return std::string(range.name);
    }
  }
  return fmt::format("family {} model {}", family, model);
}

}  // namespace tb
