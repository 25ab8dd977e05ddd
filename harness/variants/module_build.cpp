#include "variants/module_build.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "machine/cpu.h"
#include "machine/process.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

fs::path build_folder() { return module_dir().parent_path().parent_path(); }

// The manifest is written last. A tier that the compiler refuses has <name>.unbuilt instead.
bool can_be_built(const std::string& name) {
  const auto has = [&](const char* ending) { return fs::exists(module_dir() / (name + ending)); };
  if (has(".unbuilt") || (has(".so") && has(".manifest"))) return false;
  return fs::exists(build_folder() / "CMakeCache.txt");
}

}  // namespace

bool awaits_build(const Tier& tier) {
  return tier.architecture == host_cpu().architecture && can_be_built(tier.name);
}

void build_module(const std::string& name) {
  if (!can_be_built(name)) return;
  fmt::print(stderr, "Building the module {}.so, which is needed for the first time\n", name);
  // Two builds must not run in one folder at once.
  const std::string folder = build_folder();
  Child build =
      Child::spawn({"flock", folder, "cmake", "--build", folder, "--target", "module_" + name});
  while (const auto line = build.read_line(HUGE_VAL)) fmt::print(stderr, "{}\n", *line);
  if (!build.wait().ok() || can_be_built(name)) {
    throw std::runtime_error(
        fmt::format("cannot build {}.so; run `cmake --build {}`", name, shell_quoted(folder)));
  }
}

void build_all_tiers() {
  for (const Tier& tier : all_tiers()) {
    if (awaits_build(tier)) build_module(tier.name);
  }
}

bool is_in_sources(std::string_view format, std::string_view kernel, const Tier* tier) {
  const fs::path path = module_dir() / "kernel-names";
  if (!fs::exists(path)) return false;
  const std::string name =
      fmt::format("{}/{}{}", format, kernel, tier != nullptr ? "@" + tier->name : "");
  return std::ranges::count(split(read_file(path), "\n"), name) > 0;
}

}  // namespace tb
