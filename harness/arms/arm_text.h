// The parts of an arm as typed. Nothing here looks at the machine or its files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

// [format/]kernel[@tier][+compiler][:suffix]...
// file:PATH[#[format/]kernel][@tier][+compiler][:suffix]...
// [format/]ggml:DIR[@isa][:suffix]...
struct ArmText {
  enum class Kind : uint8_t { kVariant, kFile, kGgml };

  Kind kind = Kind::kVariant;
  std::string path;    // empty for a variant
  std::string kernel;  // for a ggml build, its format and a slash if it names one
  std::string tier;
  std::string compiler;
  std::vector<std::string> suffixes;

  // All of it up to the suffixes.
  [[nodiscard]] std::string variant_text() const;
  [[nodiscard]] std::string text() const;

  bool operator==(const ArmText&) const = default;
};

// A file's path may hold any character: it ends at the last extension of C, C++ or a module. A
// folder's ends at the first '@' or ':' after its last slash. Throws InputError.
ArmText parse_arm_text(std::string_view arm);

// Whether it may follow the '+'.
bool is_compiler_name(std::string_view name);

// The last part of `path`, with as many folders before it as tell it from each of `others`.
// It is UTF-8, whatever bytes the path has.
std::string short_name(const std::filesystem::path& path,
                       std::span<const std::filesystem::path> others);

inline constexpr std::string_view kSlowerSuffix = ":slower-";

// The N of an id that ends in ":slower-N", else 0. The id is the only stored record of it.
int planted_slowdown(std::string_view id);

}  // namespace tb
