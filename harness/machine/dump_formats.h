// The readers behind `parse_dump`. Each gives nothing for a text of another kind.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "machine/dump.h"
#include "machine/dump_lines.h"

namespace tb {

// AIDA64's layout, or that of `cpuid -r`.
std::optional<Dump> parse_cpuid_dump(DumpLines lines);

std::optional<Dump> parse_cpuinfo(DumpLines lines);

std::optional<Dump> parse_lscpu(DumpLines lines);

// Folds the logical CPUs of a dump into one.
class CpuMerger {
 public:
  void add(const Dump& part, const std::string& core_class, int logical_cpus = 1);

  // Nothing if none was added.
  [[nodiscard]] std::optional<Dump> result() const;

 private:
  std::optional<Dump> merged_;
  std::map<std::string, int, std::greater<>> classes_;  // "performance" before "efficiency"
};

}  // namespace tb
