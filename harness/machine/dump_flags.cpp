// Linux's list of a CPU's flags, which may have been wrapped or cut off on its way here.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "machine/arm_cpu.h"
#include "machine/dump_formats.h"
#include "machine/x86_cpu.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr std::string_view kEllipsis = "...";

bool is_in_flag(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; }

// Markdown writes "avx\_vnni", and editors make one character of three dots.
std::string plain_flags(std::string_view text) {
  return replaced(replaced(text, "\\", ""), "\xe2\x80\xa6", kEllipsis);
}

bool continues_flags(std::string_view line) {
  const std::string flags = replaced(replaced(plain_flags(line), "[...]", ""), kEllipsis, "");
  return std::ranges::all_of(flags, [](char c) { return is_in_flag(c) || c == ' ' || c == '\t'; });
}

struct FlagList {
  std::vector<std::string> words;
  std::string text;     // its lines, joined by spaces
  bool closed = false;  // the text shows where the list ends

  template <class... Flags>
  [[nodiscard]] bool has_any(Flags... flags) const {
    return ((std::ranges::count(words, flags) > 0) || ...);
  }
};

// A mail program wraps between words, but lscpu and terminals wrap within them. The spaces that
// would tell the two apart are often lost, so two pieces are one word if they spell a feature.
void add_line(FlagList& list, std::string_view text) {
  std::string flags = plain_flags(text);
  list.text += flags + " ";
  std::ranges::replace_if(flags, std::not_fn(is_in_flag), ' ');
  std::vector<std::string> words = split(flags, " ");
  if (!words.empty() && !list.words.empty()) {
    const std::string joined = list.words.back() + words.front();
    if (is_x86_feature(joined) || is_arm_feature(joined)) {
      list.words.pop_back();
      words.front() = joined;
    }
  }
  list.words.insert(list.words.end(), words.begin(), words.end());
}

FlagList gather_flags(const DumpLine& first, DumpLines after) {
  FlagList list;
  std::vector<DumpLine> wrapped;
  std::optional<DumpLine> next;
  size_t bytes = 0;
  while ((next = after.next()) && continues_flags(next->text)) {
    wrapped.push_back(*next);
    bytes += next->text.size() + 1;
    if (bytes > kMaxDumpLineBytes)
      first.refuse(fmt::format("the flags are above the limit of {} bytes", kMaxDumpLineBytes));
  }
  // After an empty line, words are flags only if the dump goes on. Otherwise they are a remark.
  const auto gap = std::ranges::find(wrapped, std::string_view(), &DumpLine::text);
  list.closed = next || gap != wrapped.end() || (wrapped.empty() && first.ended);
  if (!next || next->key.empty()) wrapped.erase(gap, wrapped.end());
  add_line(list, first.value);
  for (const DumpLine& line : wrapped) add_line(list, line.text);
  return list;
}

// Linux prints flags in a fixed order, so a late one shows that no earlier one was cut off. These
// follow every feature that we report: the first three on Intel's CPUs, the others on AMD's.
bool is_past_all_features(const FlagList& list) {
  return list.has_any("amx_int8", "flush_l1d", "arch_capabilities", "overflow_recov", "smca");
}

// The last flag that a tier needs is avx512_vnni; without AVX-512 it is one of AVX-VNNI's, without
// AVX2 it is avx2 itself, and without AVX it is ssse3. Each list has common flags from there on.
bool is_past_x86_tiers(const FlagList& list) {
  if (is_past_all_features(list) || list.has_any("avx512_vnni", "rdpid", "fsrm", "md_clear"))
    return true;
  if (list.has_any("avx512f")) return false;
  if (list.has_any("clzero", "wbnoinvd", "dtherm", "arat", "npt", "umip", "pku")) return true;
  return !list.has_any("avx2") && list.has_any(list.has_any("avx") ? "xsaveopt" : "lahf_lm");
}

// The last is i8mm. An Armv8.2 core, which lacks jscvt, has at most asimddp; an Armv8.0 core, which
// lacks atomics, has neither.
bool is_past_arm_tiers(const FlagList& list) {
  return list.has_any("i8mm", "bf16", "rng", "bti") ||
         (!list.has_any("jscvt") && list.has_any("asimddp", "sve")) ||
         (!list.has_any("atomics") && list.has_any("cpuid"));
}

}  // namespace

Dump read_flags(const DumpLine& first, DumpLines after, std::optional<bool> is_arm) {
  const FlagList list = gather_flags(first, after);
  const bool arm = is_arm.value_or(list.has_any("asimd"));
  Dump dump{arm ? decode_hwcaps(0, 0, "") : Cpu{.architecture = "x86_64", .hypervisor = "none"}};
  if (!arm && list.has_any("hypervisor")) dump.cpu.hypervisor = "unnamed";
  // Dots after the last flag may stand for the lines that follow.
  if (const size_t dots = list.text.find(kEllipsis); dots != std::string::npos) {
    if (!is_past_all_features(list) || std::ranges::any_of(list.text.substr(dots), is_in_flag))
      first.refuse("the flags are shortened with '...'; all of them are needed");
  }
  const bool past_tiers = arm ? is_past_arm_tiers(list) : is_past_x86_tiers(list);
  if (!list.closed && !past_tiers) {
    first.refuse(
        "the dump ends within the flags; is it cut short? If they are all there, put an empty line "
        "after them");
  }
  const std::string_view baseline = arm ? "asimd" : "sse2";
  if (!list.has_any(baseline)) {
    first.refuse(fmt::format("'{}' lacks {}, which every supported CPU has", first.key, baseline));
  }
  if (list.closed ? !past_tiers : !is_past_all_features(list)) {
    dump.warning = first.remark(fmt::format(
        "if the flags were cut off after '{}', the CPU has more features", list.words.back()));
  }
  for (const std::string& word : list.words) {
    if (arm ? is_arm_feature(word) : is_x86_feature(word)) dump.cpu.features.insert(word);
  }
  return dump;
}

}  // namespace tb
