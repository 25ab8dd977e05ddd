#include "review/uncompiled.h"

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "machine/cpu.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/text.h"

namespace tb {
namespace {

struct IsaMacro {
  std::string_view name;
  std::string_view option;   // as in GgmlBuild::options
  std::string_view feature;  // as in /proc/cpuinfo
};

constexpr auto kIsaMacros = std::to_array<IsaMacro>({
    {"__SSSE3__", "ssse3", "ssse3"},
    {"__AVX__", "avx", "avx"},
    {"__AVX2__", "avx2", "avx2"},
    {"__AVXVNNI__", "avx_vnni", "avx_vnni"},
    {"__AVX512F__", "avx512", "avx512f"},
    {"__AVX512BW__", "avx512", "avx512bw"},
    {"__AVX512DQ__", "avx512", "avx512dq"},
    {"__AVX512VL__", "avx512", "avx512vl"},
    {"__AVX512VNNI__", "avx512_vnni", "avx512_vnni"},
    {"HAVE_FANCY_SIMD", "avx512_vnni", "avx512_vnni"},  // ik_llama.cpp's
    {"__AVX512BF16__", "avx512_bf16", "avx512_bf16"},
    {"__AMX_INT8__", "amx_int8", "amx_int8"},
    {"__aarch64__", "neon", "asimd"},
    {"__ARM_NEON", "neon", "asimd"},
    {"__ARM_FEATURE_DOTPROD", "dotprod", "asimddp"},
    {"__ARM_FEATURE_MATMUL_INT8", "matmul_int8", "i8mm"},
    {"__ARM_FEATURE_SVE", "sve", "sve"},
    {"__riscv_v_intrinsic", "rvv", "rvv"},
});

struct Condition {
  std::optional<bool> holds;  // nothing unless the build's features alone decide it
  std::string about;          // the macro that makes it hold, or the reason why it does not
};

// Only a plain list of macros is evaluated: all joined by &&, or all by ||.
Condition evaluate(const std::string& expression, const std::vector<std::string>& options) {
  const bool any = expression.find("||") != std::string::npos;
  if (expression.find('!') != std::string::npos ||
      (any && expression.find("&&") != std::string::npos))
    return {};
  Condition all_alike;
  bool has_unknown = false;
  for (const std::string& word : split(expression, " \t()|&")) {
    const auto* macro = std::ranges::find(kIsaMacros, word, &IsaMacro::name);
    has_unknown = has_unknown || (macro == kIsaMacros.end() && word != "defined");
    if (macro == kIsaMacros.end()) continue;
    const std::string feature(macro->feature);
    const bool holds = std::ranges::count(options, macro->option) > 0;
    all_alike = {holds, holds ? word
                        : host_cpu().features.contains(feature)
                            ? "the build was not compiled for " + feature
                            : "this CPU lacks " + feature};
    if (holds == any) return all_alike;
  }
  return has_unknown ? Condition{} : all_alike;
}

// By reason and function: the lines that are not compiled for that reason.
using LeftOut = std::map<std::pair<std::string, std::string>, std::string>;

LeftOut lines_left_out(const std::string& source, const std::string& file,
                       const std::vector<std::string>& options) {
  struct Branching {
    std::string winner;  // a macro that selected an earlier branch
    std::string reason;  // why the present branch is left out
  };
  std::vector<Branching> open;
  std::string function = file;
  LeftOut left_out;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, line.find("//"));
    const std::vector<std::string> words = split(line, " \t#(");
    if (words.empty()) continue;
    const std::string directive = trim(line).starts_with('#') ? words.front() : "";
    if (directive.starts_with("if")) open.emplace_back();
    if (directive == "endif" && !open.empty()) open.pop_back();
    if (!open.empty() && (directive.starts_with("if") || directive.starts_with("el"))) {
      const std::string rest = line.substr(line.find(directive) + directive.size());
      const Condition condition = directive == "ifndef" ? Condition{} : evaluate(rest, options);
      Branching& level = open.back();
      level.reason = !level.winner.empty() ? "a higher tier won the dispatch: the branch for " +
                                                 level.winner + " is compiled instead"
                     : condition.holds == false ? condition.about
                                                : "";
      if (level.winner.empty() && condition.holds == true) level.winner = condition.about;
    } else if (directive.empty()) {
      // A definition begins and ends in the first column.
      if (line.front() == '}') function = file;
      const size_t parameters = line.find('(');
      if (std::isalpha(static_cast<unsigned char>(line.front())) != 0 &&
          parameters != std::string::npos && !trim(line).ends_with(';'))
        function = split(line.substr(0, parameters), " \t*&").back();
      const auto excluding =
          std::ranges::find_if(open, [](const Branching& each) { return !each.reason.empty(); });
      if (excluding != open.end()) left_out[{excluding->reason, utf8_text(function)}] += trim(line);
    }
  }
  return left_out;
}

// Empty for a file that the CPU library of this architecture may hold.
std::string why_foreign(const std::filesystem::path& file) {
  const std::string top = *file.begin();
  if (file.has_parent_path() && top.starts_with("ggml-") && top != "ggml-cpu")
    return "they belong to another backend";
  const std::filesystem::path folder = file.parent_path();
  const char* own = host_cpu().architecture == "x86_64" ? "x86" : "arm";
  return folder.parent_path().filename() == "arch" && folder.filename() != own
             ? "they are for another architecture"
             : "";
}

}  // namespace

std::vector<std::pair<std::string, std::string>> uncompiled_changes(const GgmlBuild& baseline,
                                                                    const GgmlBuild& patched) {
  const auto sources_of = [](const GgmlBuild& build) {
    return build.tree.include_folders.front().parent_path() / "src";
  };
  if (!exists(sources_of(baseline) / "ggml.c") || !exists(sources_of(patched) / "ggml.c"))
    return {};
  const std::vector<std::string> options = split(patched.options, " ");
  std::vector<std::pair<std::string, std::string>> changes;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(sources_of(patched))) {
    if (!entry.is_regular_file()) continue;
    const std::filesystem::path file = entry.path().lexically_relative(sources_of(patched));
    const std::string name = utf8_text(file.string());
    const std::string after = read_file(entry);
    const std::string before =
        is_regular_file(sources_of(baseline) / file) ? read_file(sources_of(baseline) / file) : "";
    if (before == after) continue;
    if (const std::string reason = why_foreign(file); !reason.empty()) {
      changes.emplace_back(reason, name);
      continue;
    }
    LeftOut old_lines = lines_left_out(before, name, options);
    for (const auto& [key, lines] : lines_left_out(after, name, options)) {
      if (old_lines[key] != lines) changes.push_back(key);
    }
  }
  return changes;
}

}  // namespace tb
