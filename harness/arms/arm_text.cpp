#include "arms/arm_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "support/error.h"
#include "support/name_text.h"
#include "support/text.h"

namespace tb {
namespace {

// Twice the longest path.
constexpr size_t kLongestArm = 8192;

constexpr std::string_view kFilePrefix = "file:";
constexpr std::string_view kGgmlPrefix = "ggml:";
// ".c++" comes before ".c", which a '+' may follow.
constexpr auto kFileExtensions =
    std::to_array<std::string_view>({".cpp", ".cc", ".cxx", ".c++", ".c", ".C", ".so"});

// 0 if there is no such extension.
size_t end_of_path(std::string_view text) {
  for (size_t dot = text.size(); dot-- > 0;) {
    for (const std::string_view extension : kFileExtensions) {
      if (!text.substr(dot).starts_with(extension)) continue;
      const size_t end = dot + extension.size();
      if (end == text.size() || text.substr(end, 1).find_first_of("#@+:") == 0) return end;
    }
  }
  return 0;
}

// Takes the first `mark`, and all after it, off `rest`.
std::string take_from(char mark, std::string_view& rest, std::string_view arm) {
  const size_t at = rest.find(mark);
  if (at == std::string_view::npos) return {};
  const std::string_view taken = trim(rest.substr(at + 1));
  if (taken.empty()) throw InputError(fmt::format("{}: nothing follows the '{}'", arm, mark));
  rest = trim(rest.substr(0, at));
  return std::string(taken);
}

std::string marked(std::string_view mark, const std::string& part) {
  return part.empty() ? part : std::string(mark) + part;
}

// Nothing for another kind of arm.
std::optional<ArmText> parse_ggml_text(std::string_view arm) {
  const size_t prefix = lower_case(arm).find(kGgmlPrefix);
  if (prefix == std::string::npos || (prefix > 0 && arm.find_first_of("/:") != prefix - 1) ||
      (prefix > 0 && arm[prefix - 1] != '/')) {
    return std::nullopt;
  }
  ArmText text{.kind = ArmText::Kind::kGgml, .kernel = std::string(arm.substr(0, prefix))};
  std::string_view rest = arm.substr(prefix + kGgmlPrefix.size());
  text.path = rest.substr(0, rest.find_first_of("@:", rest.rfind('/') + 1));
  if (text.path.empty()) throw InputError("'ggml:' needs a folder, as in ggml:../llama.cpp");
  rest.remove_prefix(text.path.size());
  text.suffixes = split(take_from(':', rest, arm), ":");
  text.tier = take_from('@', rest, arm);
  return text;
}

ArmText parse_parts(std::string_view arm) {
  if (std::optional<ArmText> build = parse_ggml_text(trim(arm))) return std::move(*build);
  ArmText text;
  std::string_view rest = trim(arm);
  if (lower_case(rest).starts_with(kFilePrefix)) {
    rest.remove_prefix(kFilePrefix.size());
    text.kind = ArmText::Kind::kFile;
    text.path = rest.substr(0, end_of_path(rest));
    rest.remove_prefix(text.path.size());
    if (text.path.empty()) {
      throw InputError(fmt::format("{}: the file's name must end in one of {}", arm,
                                   fmt::join(kFileExtensions, " ")));
    }
  }
  text.suffixes = split(take_from(':', rest, arm), ":");
  text.compiler = take_from('+', rest, arm);
  text.tier = take_from('@', rest, arm);
  text.kernel = text.kind == ArmText::Kind::kFile ? take_from('#', rest, arm) : std::string(rest);
  if (!text.compiler.empty() && !is_compiler_name(text.compiler)) {
    throw InputError(fmt::format(
        "{}: '{}' is no compiler's name; the tier goes before the '+', and a path or flags go in "
        "a scenario's [compilers.NAME]",
        arm, text.compiler));
  }
  return text;
}

// The last `count` parts, without the root.
std::filesystem::path last_parts(const std::filesystem::path& path, ptrdiff_t count) {
  const std::filesystem::path relative = path.relative_path();
  ptrdiff_t left = std::distance(relative.begin(), relative.end());
  std::filesystem::path result;
  for (const std::filesystem::path& part : relative) {
    if (left-- <= count) result /= part;
  }
  return result;
}

}  // namespace

std::string ArmText::variant_text() const {
  if (kind == Kind::kGgml) return kernel + std::string(kGgmlPrefix) + path + marked("@", tier);
  const std::string head =
      kind == Kind::kFile ? std::string(kFilePrefix) + path + marked("#", kernel) : kernel;
  return head + marked("@", tier) + marked("+", compiler);
}

std::string ArmText::text() const {
  std::string whole = variant_text();
  for (const std::string& suffix : suffixes) whole += marked(":", suffix);
  return whole;
}

ArmText parse_arm_text(std::string_view arm) {
  if (arm.size() > kLongestArm) {
    throw InputError(fmt::format("{}...: an arm of {} bytes is above the limit of {}",
                                 arm.substr(0, 40), arm.size(), kLongestArm));
  }
  ArmText parts = parse_parts(arm);
  // A run stores the text without spaces and empty suffixes, which turns "ggml :x" into a build.
  const std::string stored = parts.text();
  if (parse_parts(stored) != parts) {
    throw InputError(fmt::format("{}: is ambiguous; did you mean '{}'?", arm, stored));
  }
  return parts;
}

bool is_compiler_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '_' || c == '.';
  });
}

std::string short_name(const std::filesystem::path& path,
                       std::span<const std::filesystem::path> others) {
  ptrdiff_t count = 1;
  const auto looks_alike = [&](const std::filesystem::path& other) {
    return other.relative_path() != path.relative_path() &&
           last_parts(other, count) == last_parts(path, count);
  };
  while (std::ranges::any_of(others, looks_alike)) ++count;
  return name_as_text(last_parts(path, count).string());
}

int planted_slowdown(std::string_view id) {
  const size_t at = id.rfind(kSlowerSuffix);
  if (at == std::string_view::npos) return 0;
  return whole_number<int>(id.substr(at + kSlowerSuffix.size())).value_or(0);
}

}  // namespace tb
