// The readers behind `parse_dump`, and what they share.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "machine/dump.h"

namespace tb {

// The longest, that of the flags, has about 3 kB.
inline constexpr size_t kMaxDumpLineBytes = size_t{1} << 16;

struct DumpLine {
  std::string_view text;   // trimmed, and without the marks of a quotation or of inline code
  std::string_view whole;  // as it stands, up to its line break
  bool ended = false;      // by a line break
  const std::string* source = nullptr;
  size_t number = 0;
  // The two sides of "key : value", trimmed. Both are empty if there is no colon.
  std::string_view key, value;

  // "source:number: cause"
  [[nodiscard]] std::string remark(std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view cause) const;
};

// A place in the text. A copy reads ahead without moving the original.
class DumpLines {
 public:
  // Both outlive this and its lines.
  DumpLines(std::string_view text, const std::string& source) : rest_(text), source_(&source) {}

  std::optional<DumpLine> next();

 private:
  std::string_view rest_;
  const std::string* source_;
  size_t number_ = 0;
};

// Each of these three gives nothing for a text of another kind. This one reads AIDA64's layout and
// that of `cpuid -r`.
std::optional<Dump> parse_cpuid_dump(DumpLines lines);

std::optional<Dump> parse_cpuinfo(DumpLines lines);

std::optional<Dump> parse_lscpu(DumpLines lines);

// The architecture, features and hypervisor that Linux's list of flags shows. The list is the value
// of `first` and those lines of `after` that continue it. Without `is_arm`, it tells that itself.
// Throws InputError for a list that is cut off, and gives a warning for one that may be.
Dump read_flags(const DumpLine& first, DumpLines after, std::optional<bool> is_arm);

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
