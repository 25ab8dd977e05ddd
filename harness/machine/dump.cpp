#include "machine/dump.h"

#include <algorithm>

#include "machine/dump_formats.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

// A dump of a thousand logical CPUs has about 7 MB.
constexpr size_t kMaxDumpBytes = size_t{32} << 20;

// As from `grep --color`: each code is ESC, '[', parameters, and a letter.
std::string without_colours(std::string_view text) {
  constexpr std::string_view kStart = "\x1b[";
  std::string plain;
  for (size_t at = text.find(kStart); at != std::string_view::npos; at = text.find(kStart)) {
    plain += text.substr(0, at);
    const size_t letter = text.find_first_not_of("0123456789;?", at + kStart.size());
    text.remove_prefix(std::min(letter, text.size() - 1) + 1);
  }
  return plain.append(text);
}

}  // namespace

void CpuMerger::add(const Dump& part, const std::string& core_class, int logical_cpus) {
  if (!merged_) merged_ = part;
  std::erase_if(merged_->cpu.features,
                [&](const auto& name) { return !part.cpu.features.contains(name); });
  if (merged_->warning.empty()) merged_->warning = part.warning;
  if (!core_class.empty()) classes_[core_class] += logical_cpus;
}

std::optional<Dump> CpuMerger::result() const {
  std::optional<Dump> dump = merged_;
  if (!dump || classes_.size() < 2) return dump;
  for (const auto& [name, count] : classes_) dump->cpu.core_classes.push_back({name, count});
  return dump;
}

Dump parse_dump(std::string_view text, const std::string& source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";  // web pages align columns with it
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw InputError(source + ": is UTF-16; save it as UTF-8");
  const std::string plain = replaced(without_colours(text), kNoBreakSpace, " ");
  for (const auto parse : {parse_cpuid_dump, parse_cpuinfo, parse_lscpu}) {
    if (const std::optional<Dump> dump = parse(DumpLines(plain, source))) return *dump;
  }
  throw InputError(source +
                   ": is neither a copy of /proc/cpuinfo (from a line 'processor : 0' on), the "
                   "output of `LC_ALL=C lscpu` or `cpuid -r`, nor a CPUID dump (lines 'CPUID leaf: "
                   "eax-ebx-ecx-edx')");
}

Dump read_dump(const std::filesystem::path& path) {
  return parse_dump(read_file(path, kMaxDumpBytes), path.string());
}

}  // namespace tb
