#include "machine/dump_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "machine/arm_cpu.h"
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

}  // namespace

FlagList::FlagList(const DumpLine& first, DumpLines after) : first_(first) {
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
  closed_ = next || gap != wrapped.end() || (wrapped.empty() && first.ended);
  if (!next || next->key().empty()) wrapped.erase(gap, wrapped.end());
  add_line(first.value());
  for (const DumpLine& line : wrapped) add_line(line.text);
}

// A mail program wraps between words, but lscpu and terminals wrap within them. The spaces that
// would tell the two apart are often lost, so two pieces are one word if they spell a feature.
void FlagList::add_line(std::string_view text) {
  std::string flags = plain_flags(text);
  text_ += flags + " ";
  std::ranges::replace_if(flags, std::not_fn(is_in_flag), ' ');
  std::vector<std::string> words = split(flags, " ");
  if (!words.empty() && !words_.empty()) {
    const std::string joined = words_.back() + words.front();
    if (is_x86_feature(joined) || is_arm_feature(joined)) {
      words_.pop_back();
      words.front() = joined;
    }
  }
  words_.insert(words_.end(), words.begin(), words.end());
}

bool FlagList::has(std::string_view flag) const {
  return std::ranges::find(words_, flag) != words_.end();
}

bool FlagList::has_any(std::initializer_list<std::string_view> flags) const {
  return std::ranges::any_of(flags, [&](std::string_view flag) { return has(flag); });
}

// Linux prints flags in a fixed order, so a late one shows that no earlier one was cut off. These
// follow every feature that we report: the first three on Intel's CPUs, the others on AMD's.
bool FlagList::is_past_all_features() const {
  return has_any({"amx_int8", "flush_l1d", "arch_capabilities", "overflow_recov", "smca"});
}

// The last flag that a tier needs is avx512_vnni; without AVX-512 it is one of AVX-VNNI's, without
// AVX2 it is avx2 itself, and without AVX it is ssse3. Each list has common flags from there on.
bool FlagList::is_past_x86_tiers() const {
  if (is_past_all_features() || has_any({"avx512_vnni", "rdpid", "fsrm", "md_clear"})) return true;
  if (has("avx512f")) return false;
  if (has_any({"clzero", "wbnoinvd", "dtherm", "arat", "npt", "umip", "pku"})) return true;
  return !has("avx2") && has(has("avx") ? "xsaveopt" : "lahf_lm");
}

// The last is i8mm. An Armv8.2 core, which lacks jscvt, has at most asimddp; an Armv8.0 core, which
// lacks atomics, has neither.
bool FlagList::is_past_arm_tiers() const {
  return has_any({"i8mm", "bf16", "rng", "bti"}) ||
         (!has("jscvt") && has_any({"asimddp", "sve"})) || (!has("atomics") && has("cpuid"));
}

std::set<std::string> FlagList::features(bool arm, std::string& warning) const {
  // Dots after the last flag may stand for the lines that follow.
  if (const size_t dots = text_.find(kEllipsis); dots != std::string::npos) {
    if (!is_past_all_features() || std::ranges::any_of(text_.substr(dots), is_in_flag))
      first_.refuse("the flags are shortened with '...'; all of them are needed");
  }
  const bool past_tiers = arm ? is_past_arm_tiers() : is_past_x86_tiers();
  if (!closed_ && !past_tiers) {
    first_.refuse(
        "the dump ends within the flags; is it cut short? If they are all there, put an empty line "
        "after them");
  }
  const std::string_view baseline = arm ? "asimd" : "sse2";
  if (!has(baseline)) {
    first_.refuse(
        fmt::format("'{}' lacks {}, which every supported CPU has", first_.key(), baseline));
  }
  if (closed_ ? !past_tiers : !is_past_all_features()) {
    warning = first_.remark(fmt::format(
        "if the flags were cut off after '{}', the CPU has more features", words_.back()));
  }
  std::set<std::string> features;
  for (const std::string& word : words_) {
    if (arm ? is_arm_feature(word) : is_x86_feature(word)) features.insert(word);
  }
  return features;
}

}  // namespace tb
