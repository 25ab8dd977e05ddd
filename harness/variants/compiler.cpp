#include "variants/compiler.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

// "clang-19" gives "clang++-19", and "gcc" gives "g++".
std::string cxx_driver(std::string_view name) {
  const std::string_view family = name.substr(0, name.find('-'));
  const std::string rest(name.substr(family.size()));
  if (family == "clang") return "clang++" + rest;
  return family == "gcc" ? "g++" + rest : std::string(name);
}

// The programs named <driver>-<number>, by that number.
std::map<int, std::string> numbered_drivers(const std::string& driver) {
  std::map<int, std::string> found;
  for (const std::string& folder : program_folders()) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with(driver + "-")) continue;
      if (const auto number = whole_number<int>(name.substr(driver.size() + 1))) {
        found.emplace(*number, name);
      }
    }
  }
  return found;
}

}  // namespace

Compiler default_compiler() {
  const std::string builder = read_entries(module_dir() / "toolchain")["compiler"];
  for (const std::string& name : {builder, environment("CXX"), std::string("c++")}) {
    const std::filesystem::path program = find_program(name);
    if (!program.empty()) return {"default", program};
  }
  throw InputError("no C++ compiler was found; install g++ or clang, or name one in CXX");
}

std::optional<Compiler> find_compiler(std::string_view name) {
  if (name == "default") return default_compiler();
  std::string driver = cxx_driver(name);
  if (const auto numbered = numbered_drivers(driver); !numbered.empty())
    driver = numbered.rbegin()->second;
  const std::filesystem::path program = find_program(driver);
  if (program.empty()) return std::nullopt;
  return Compiler{std::string(name), program};
}

std::vector<std::string> installed_compilers() {
  std::vector<std::string> names = {"default"};
  for (const std::string family : {"clang", "g++"}) {
    if (find_compiler(family)) names.push_back(family);
    for (const auto& [number, driver] : numbered_drivers(cxx_driver(family)))
      names.push_back(fmt::format("{}-{}", family, number));
  }
  return names;
}

}  // namespace tb
