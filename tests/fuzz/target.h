// A parser as libFuzzer and the property tests see it.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tb::fuzz {

struct Target {
  std::string_view name;
  // Small inputs that it accepts.
  std::vector<std::string> (*seeds)();
  // Parses the input and uses the result as the program would. Only InputError may come out.
  void (*run)(std::string_view input);
};

extern const Target kArmTarget;
extern const Target kDumpTarget;
extern const Target kGgufTarget;
extern const Target kRunTarget;

inline constexpr std::array kTargets = {&kArmTarget, &kDumpTarget, &kGgufTarget, &kRunTarget};

// False for an InputError. Any other exception is a finding, and passes through.
bool accepts(const Target& target, std::string_view input);

// Throws std::logic_error, naming the property, unless it holds.
void require(bool holds, const char* property);

// For the parsers that read files. The folder lasts as long as the process.
const std::filesystem::path& scratch_folder();
std::filesystem::path scratch_file(std::string_view name, std::string_view bytes);

}  // namespace tb::fuzz
