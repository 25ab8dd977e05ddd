#include "machine/dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "machine/arm_cpu.h"
#include "machine/x86_cpu.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

// A dump of a thousand logical CPUs has about 7 MB.
constexpr size_t kMaxDumpBytes = size_t{32} << 20;
// The longest, that of the flags, has about 3 kB.
constexpr size_t kMaxDumpLineBytes = size_t{1} << 16;

struct DumpLine {
  std::string_view text;
  const std::string* source;
  size_t number;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", *source, number, cause));
  }
};

// Takes the next trimmed line off `rest`.
bool next_line(std::string_view& rest, DumpLine& line) {
  if (rest.empty()) return false;
  const size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
  line.text = trim(rest.substr(0, end));
  ++line.number;
  if (line.text.size() > kMaxDumpLineBytes) {
    line.refuse(fmt::format("the line is above the limit of {} bytes", kMaxDumpLineBytes));
  }
  rest.remove_prefix(end);
  return true;
}

// Folds the logical CPUs of a dump into one Cpu.
class CpuMerger {
 public:
  void add(const Cpu& cpu, const std::string& core_class) {
    if (!merged_) merged_ = cpu;
    std::erase_if(merged_->features,
                  [&](const auto& name) { return !cpu.features.contains(name); });
    if (!core_class.empty()) ++classes_[core_class];
  }

  std::optional<Cpu> result() {
    if (!merged_ || classes_.size() < 2) return merged_;
    for (const auto& [name, count] : classes_) merged_->core_classes.push_back({name, count});
    return merged_;
  }

 private:
  std::optional<Cpu> merged_;
  std::map<std::string, int, std::greater<>> classes_;  // "performance" before "efficiency"
};

// Reads "CPUID 00000007: 00000001-239CA7EB-98C027AC-FC1CC410 [SL 00] [any remark]".
void add_leaf(const DumpLine& line, CpuidLeaves& leaves) {
  const std::vector<std::string> words = split(line.text, " \t:-[]");
  const auto hex = [&](size_t index, size_t digits) {
    const bool complete = index < words.size() && words[index].size() == digits;
    const std::optional<uint32_t> value =
        complete ? whole_number<uint32_t>(words[index], 16) : std::nullopt;
    if (!value) line.refuse("expected 'CPUID leaf: eax-ebx-ecx-edx', each of 8 hexadecimal digits");
    return *value;
  };
  const uint32_t leaf = hex(1, 8);
  const std::array registers = {hex(2, 8), hex(3, 8), hex(4, 8), hex(5, 8)};
  // Older dumps list subleaves in order, with no tag.
  uint32_t subleaf = 0;
  if (words.size() > 6 && words[6] == "SL") {
    subleaf = hex(7, 2);
  } else if (leaves.contains({leaf, 0})) {
    subleaf = std::prev(leaves.upper_bound({leaf, UINT32_MAX}))->first.second + 1;
  }
  leaves[{leaf, subleaf}] = registers;
}

// A dump that was cut short would pass for a CPU with fewer features.
void require_leaves(const CpuidLeaves& leaves, const DumpLine& first) {
  const auto eax_of = [&](uint32_t leaf, uint32_t subleaf) {
    if (!leaves.contains({leaf, subleaf})) {
      first.refuse(fmt::format(
          "the logical CPU that starts here lacks leaf {:08X}, subleaf {}; is the dump cut short?",
          leaf, subleaf));
    }
    return leaves.at({leaf, subleaf})[0];
  };
  const uint32_t highest = eax_of(0, 0);
  eax_of(1, 0);
  if (highest >= 7 && eax_of(7, 0) >= 1) eax_of(7, 1);
  if (highest >= 0xd) eax_of(0xd, 0);
  if (eax_of(0x80000000, 0) >= 0x80000004) eax_of(0x80000004, 0);
}

// A dump has no XCR0. Leaf 0xD lists the register states that the CPU supports and where each is
// saved, and gives the room that the enabled ones take: a state beyond that room is disabled.
uint64_t inferred_xcr0(const CpuidLeaves& leaves) {
  if (!leaves.contains({0xd, 0})) return 0;
  uint64_t xcr0 = leaves.at({0xd, 0})[0];
  const uint32_t room = leaves.at({0xd, 0})[1];
  for (uint32_t state = 2; state < 32; ++state) {
    const auto place = leaves.find({0xd, state});
    if (place != leaves.end() && place->second[1] >= room) xcr0 &= ~(uint64_t{1} << state);
  }
  return xcr0;
}

std::optional<Cpu> parse_cpuid_dump(std::string_view text, const std::string& source) {
  CpuMerger merger;
  CpuidLeaves leaves;
  DumpLine first{};
  const auto finish_cpu = [&] {
    if (leaves.empty()) return;
    require_leaves(leaves, first);
    merger.add(decode_cpuid(leaves, inferred_xcr0(leaves)), hybrid_core_class(leaves));
    leaves.clear();
  };
  for (DumpLine line{.source = &source}; next_line(text, line);) {
    // A whole report also has lines such as "CPUID Manufacturer: GenuineIntel".
    if (!line.text.starts_with("CPUID ") || std::isdigit(line.text[6] & 0x7f) == 0) continue;
    if (line.text.starts_with("CPUID 00000000")) finish_cpu();
    if (leaves.empty()) first = line;
    add_leaf(line, leaves);
  }
  finish_cpu();
  return merger.result();
}

// One processor's "key : value" lines in /proc/cpuinfo.
struct CpuinfoEntry {
  // Only these are kept, so that an entry stays small however many lines it has.
  static constexpr std::string_view kKeys[] = {
      "Features",   "CPU implementer", "CPU part",   "flags",
      "model name", "vendor_id",       "cpu family", "model"};

  DumpLine first;
  std::map<std::string_view, DumpLine> values;

  [[nodiscard]] const DumpLine& at(std::string_view key) const {
    if (!values.contains(key)) {
      first.refuse(fmt::format("this processor has no line '{}'; is the dump cut short?", key));
    }
    return values.at(key);
  }

  [[nodiscard]] unsigned number(std::string_view key) const {
    const std::string_view text = at(key).text;
    const auto value = text.starts_with("0x") ? whole_number<uint32_t>(text.substr(2), 16)
                                              : whole_number<uint32_t>(text, 10);
    if (!value) at(key).refuse(fmt::format("'{}' is not a number", key));
    return *value;
  }

  [[nodiscard]] std::set<std::string> features(std::string_view key,
                                               const std::string& baseline) const {
    const std::vector<std::string> words = split(at(key).text, " \t");
    if (std::ranges::count(words, baseline) == 0) {
      at(key).refuse(fmt::format("'{}' lacks {}, which every supported CPU has", key, baseline));
    }
    return {words.begin(), words.end()};
  }
};

Cpu cpu_of(const CpuinfoEntry& entry) {
  if (entry.values.contains("Features")) {
    Cpu cpu = decode_hwcaps(
        0, 0, arm_core_name(entry.number("CPU implementer"), entry.number("CPU part")));
    cpu.features = entry.features("Features", "asimd");
    std::erase_if(cpu.features, std::not_fn(is_arm_feature));
    return cpu;
  }
  Cpu cpu{.architecture = "x86_64", .features = entry.features("flags", "sse2")};
  cpu.name = entry.at("model name").text;
  std::erase_if(cpu.name, [](char c) { return std::isprint(static_cast<unsigned char>(c)) == 0; });
  cpu.microarchitecture = x86_microarchitecture(entry.at("vendor_id").text,
                                                entry.number("cpu family"), entry.number("model"));
  cpu.hypervisor = cpu.features.contains("hypervisor") ? "unnamed" : "none";
  std::erase_if(cpu.features, std::not_fn(is_x86_feature));
  return cpu;
}

std::optional<Cpu> parse_cpuinfo(std::string_view text, const std::string& source) {
  const bool last_line_is_whole = text.ends_with('\n');
  CpuMerger merger;
  std::optional<CpuinfoEntry> entry;
  const auto finish_entry = [&] {
    if (!entry) return;
    const Cpu cpu = cpu_of(*entry);
    merger.add(cpu, cpu.name);
  };
  for (DumpLine line{.source = &source}; next_line(text, line);) {
    const size_t colon = line.text.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view key = trim(line.text.substr(0, colon));
    if (key == "processor") {
      finish_entry();
      entry = {.first = line};
    }
    if (!entry || std::ranges::count(CpuinfoEntry::kKeys, key) == 0) continue;
    if (key == "flags" && text.empty() && !last_line_is_whole) {
      line.refuse("the dump ends within the flags; is it cut short?");
    }
    entry->values[key] = {trim(line.text.substr(colon + 1)), &source, line.number};
  }
  finish_entry();
  return merger.result();
}

}  // namespace

Cpu parse_dump(std::string_view text, const std::string& source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.starts_with("\xff\xfe")) throw InputError(source + ": is UTF-16; save it as UTF-8");
  if (const std::optional<Cpu> cpu = parse_cpuid_dump(text, source)) return *cpu;
  if (const std::optional<Cpu> cpu = parse_cpuinfo(text, source)) return *cpu;
  throw InputError(source +
                   ": is neither a CPUID dump (lines 'CPUID leaf: eax-ebx-ecx-edx') nor a copy of "
                   "/proc/cpuinfo (from a line 'processor : 0' on)");
}

Cpu read_dump(const std::filesystem::path& path) {
  return parse_dump(read_file(path, kMaxDumpBytes), path.string());
}

}  // namespace tb
