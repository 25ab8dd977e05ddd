#include "machine/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "machine/arm_cpu.h"
#include "machine/placement.h"
#include "machine/system_files.h"
#include "machine/x86_cpu.h"
#include "support/text.h"

namespace tb {
namespace {

#ifdef __x86_64__

Cpu read_host_cpu() {
  CpuidLeaves leaves;
  const auto read = [&](uint32_t leaf, uint32_t subleaf) {
    auto& [eax, ebx, ecx, edx] = leaves[{leaf, subleaf}];
    __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  };
  for (const uint32_t leaf :
       {0U, 1U, 7U, 0x24U, 0x40000000U, 0x80000002U, 0x80000003U, 0x80000004U}) {
    read(leaf, 0);
  }
  read(7, 1);

  uint32_t xcr0 = 0;
  const uint32_t leaf1_ecx = leaves[{1, 0}][2];
  if ((leaf1_ecx & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(xcr0) : "c"(0) : "edx");
  return decode_cpuid(leaves, xcr0);
}

#else

// A hybrid CPU is named after its fastest core.
Cpu read_host_cpu() {
  const int first = placement_order(host_topology(), Placement::kSpread).front();
  const std::string text = read_system_file("/sys/devices/system/cpu/cpu" + std::to_string(first) +
                                            "/regs/identification/midr_el1");
  const auto midr = static_cast<unsigned>(std::strtoul(text.c_str(), nullptr, 16));
  return decode_hwcaps(getauxval(AT_HWCAP), getauxval(AT_HWCAP2),
                       arm_core_name(midr >> 24, midr >> 4 & 0xfff));
}

#endif

// The words of a brand string that tell CPUs apart: "AMD EPYC 9654 96-Core Processor" has three.
std::vector<std::string> significant_words(const std::string& name) {
  constexpr auto kNoise = std::to_array<std::string_view>({"r", "tm", "cpu", "processor"});
  const std::string lower = lower_case(name);
  std::vector<std::string> words;
  for (std::string word : split(lower.substr(0, lower.find('@')), " ()")) {
    if (word == "with" || word == "w/") break;
    if (word.ends_with("-core") || std::ranges::count(kNoise, word) > 0) continue;
    std::erase_if(word, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; });
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

}  // namespace

const Cpu& host_cpu() {
  static const Cpu cpu = read_host_cpu();
  return cpu;
}

// Clouds give several generations one brand string, so the microarchitecture is part of the name.
std::string folder_name(const Cpu& cpu) {
  std::string folder;
  for (const std::string& word : significant_words(cpu.name)) folder += word + "-";
  if (cpu.microarchitecture != cpu.name) {
    for (const std::string& word : significant_words(cpu.microarchitecture)) folder += word;
  }
  if (folder.ends_with('-')) folder.pop_back();
  return folder.empty() ? cpu.architecture : folder;
}

}  // namespace tb
