// The dumps that Linux writes as lines "key : value": /proc/cpuinfo and lscpu.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>

#include "machine/arm_cpu.h"
#include "machine/dump_formats.h"
#include "machine/x86_cpu.h"
#include "support/text.h"

namespace tb {
namespace {

// What a format calls the facts of an x86 CPU, and what to say where one is missing.
struct FieldNames {
  std::string_view name;
  std::string_view vendor;
  std::string_view family;
  std::string_view model;
  std::string_view advice;
};

constexpr FieldNames kCpuinfoNames = {"model name", "vendor_id", "cpu family", "model",
                                      "is the dump cut short?"};
constexpr FieldNames kLscpuNames = {"Model name", "Vendor ID", "CPU family", "Model",
                                    "give the whole output of `LC_ALL=C lscpu`, or /proc/cpuinfo"};

// Only these are kept, so that an entry stays small however many lines it has.
constexpr auto kCpuinfoKeys =
    std::to_array<std::string_view>({"Features", "CPU implementer", "CPU part", "flags",
                                     "model name", "vendor_id", "cpu family", "model"});
constexpr auto kLscpuKeys = std::to_array<std::string_view>(
    {"Architecture", "Flags", "Model name", "Vendor ID", "CPU family", "Model", "Hypervisor vendor",
     "Thread(s) per core", "Core(s) per socket", "Core(s) per cluster", "Socket(s)", "Cluster(s)"});

// The lines about one processor, or in lscpu about one kind of core.
struct CpuEntry {
  struct Field {
    DumpLine line;
    DumpLines after;
  };

  const FieldNames* names;
  DumpLine first;
  std::map<std::string_view, Field> fields;

  [[nodiscard]] const Field& at(std::string_view key) const {
    if (!fields.contains(key))
      first.refuse(fmt::format("this processor has no line '{}'; {}", key, names->advice));
    return fields.at(key);
  }

  [[nodiscard]] unsigned number(std::string_view key) const {
    const std::string_view text = at(key).line.value;
    const auto value = text.starts_with("0x") ? whole_number<uint32_t>(text.substr(2), 16)
                                              : whole_number<uint32_t>(text, 10);
    if (!value) at(key).line.refuse(fmt::format("'{}' is not a number", key));
    return *value;
  }

  // The value's printable characters. On a terminal, lscpu wraps it within its column.
  [[nodiscard]] std::string text(std::string_view key) const {
    auto [line, after] = at(key);
    const auto column = [](const DumpLine& of, std::string_view part) {
      return static_cast<size_t>(part.data() - of.whole.data());
    };
    std::string value(line.value);
    const std::optional<DumpLine> next = after.next();
    if (!value.empty() && next && !next->text.empty() && next->key.empty()) {
      const size_t start = column(line, line.value);
      if (column(*next, next->text) >= start)
        value = std::string(line.whole.substr(start)).append(next->whole.substr(start));
    }
    std::erase_if(value, [](unsigned char c) { return std::isprint(c) == 0; });
    return std::string(trim(value));
  }
};

void name_x86_cpu(const CpuEntry& entry, Cpu& cpu) {
  const FieldNames& names = *entry.names;
  cpu.name = entry.text(names.name);
  cpu.microarchitecture = x86_microarchitecture(
      entry.text(names.vendor), entry.number(names.family), entry.number(names.model));
}

Dump cpuinfo_entry(const CpuEntry& entry) {
  const bool arm = entry.fields.contains("Features");
  const auto& [line, after] = entry.at(arm ? "Features" : "flags");
  Dump dump = read_flags(line, after, arm);
  if (arm) {
    dump.cpu.name = dump.cpu.microarchitecture =
        arm_core_name(entry.number("CPU implementer"), entry.number("CPU part"));
  } else {
    name_x86_cpu(entry, dump.cpu);
  }
  return dump;
}

Dump lscpu_entry(const CpuEntry& entry) {
  const auto& [line, after] = entry.at("Flags");
  Dump dump = read_flags(line, after, std::nullopt);
  if (dump.cpu.architecture == "aarch64") {
    // lscpu gives no name, or "-", for a core that is newer than itself.
    const std::string name = entry.fields.contains("Model name") ? entry.text("Model name") : "";
    dump.cpu.name = dump.cpu.microarchitecture =
        name.size() > 1 ? arm_core_spelling(name) : "unnamed Arm core";
  } else {
    name_x86_cpu(entry, dump.cpu);
  }
  if (entry.fields.contains("Hypervisor vendor")) {
    const std::string vendor = entry.text("Hypervisor vendor");
    dump.cpu.hypervisor = vendor == "Microsoft" ? "Hyper-V" : vendor;
  }
  return dump;
}

// A count that lscpu does not know is "-".
int lscpu_logical_cpus(const CpuEntry& entry) {
  constexpr int64_t kMost = 8192;  // Linux's limit
  const bool clusters = entry.fields.contains("Core(s) per cluster");
  int64_t product = 1;
  for (const char* key :
       {"Thread(s) per core", clusters ? "Core(s) per cluster" : "Core(s) per socket",
        clusters ? "Cluster(s)" : "Socket(s)"}) {
    if (entry.fields.contains(key)) product *= whole_number<uint16_t>(entry.text(key)).value_or(1);
  }
  return static_cast<int>(std::min(product, kMost));
}

}  // namespace

std::optional<Dump> parse_cpuinfo(DumpLines lines) {
  CpuMerger merger;
  std::optional<CpuEntry> entry;
  const auto finish_entry = [&] {
    if (!entry) return;
    const Dump dump = cpuinfo_entry(*entry);
    merger.add(dump, dump.cpu.name);
  };
  while (const std::optional<DumpLine> line = lines.next()) {
    const std::string_view key = line->key;
    if (key == "processor") {
      finish_entry();
      entry = {&kCpuinfoNames, *line};
    }
    if (entry && std::ranges::count(kCpuinfoKeys, key) > 0)
      entry->fields.insert_or_assign(key, CpuEntry::Field{*line, lines});
  }
  finish_entry();
  return merger.result();
}

// Each kind of core starts with its "Model name", and keeps those fields of the kind before it that
// it does not repeat. The hypervisor comes after the last.
std::optional<Dump> parse_lscpu(DumpLines lines) {
  constexpr size_t kMostKinds = 16;
  std::vector<CpuEntry> kinds;
  while (const std::optional<DumpLine> line = lines.next()) {
    const std::string_view key = line->key;
    if (std::ranges::count(kLscpuKeys, key) == 0) continue;
    if (kinds.empty()) kinds.push_back({&kLscpuNames, *line});
    // The text around the output may have such lines too, as in a bug report's "Model: Qwen3".
    const bool after_flags = kinds.back().fields.contains("Flags");
    if (after_flags && key == "Model" && kinds.back().fields.contains(key)) continue;
    if (kinds.back().fields.contains(key)) {
      if (after_flags && key == "Architecture")
        line->refuse("a second machine starts here; give one at a time");
      if (key == "Model name") kinds.push_back(kinds.back());
      if (kinds.size() > kMostKinds)
        line->refuse(fmt::format("there are more than {} kinds of core", kMostKinds));
    }
    kinds.back().fields.insert_or_assign(key, CpuEntry::Field{*line, lines});
  }
  CpuMerger merger;
  for (CpuEntry& kind : kinds) {
    for (const char* key : {"Flags", "Hypervisor vendor"}) {
      if (kinds.back().fields.contains(key)) kind.fields.emplace(key, kinds.back().at(key));
    }
    const Dump dump = lscpu_entry(kind);
    merger.add(dump, dump.cpu.name, lscpu_logical_cpus(kind));
  }
  return merger.result();
}

}  // namespace tb
