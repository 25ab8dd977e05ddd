// The names that scenarios and the command line share: scenarios, shapes, thread counts.
#include <fmt/format.h>

#include <algorithm>

#include "scenario/scenario.h"
#include "support/files.h"
#include "support/toml_table.h"

namespace tb {

std::vector<std::filesystem::path> shipped_scenarios() {
  std::vector<std::filesystem::path> paths;
  std::error_code no_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(data_dir() / "scenarios", no_folder)) {
    if (entry.path().extension() == ".toml") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

Scenario load_scenario(const std::string& name_or_path) {
  namespace fs = std::filesystem;
  const fs::path typed = name_or_path;
  if (fs::is_regular_file(typed) || typed.has_parent_path() || typed.extension() == ".toml") {
    return parse_scenario(read_file(typed, kMostTomlBytes), typed);
  }
  std::vector<std::string> known;
  for (const fs::path& path : shipped_scenarios()) {
    known.push_back(path.stem());
    if (same_name(known.back(), name_or_path)) return parse_scenario(read_file(path), path);
  }
  throw InputError(
      fmt::format("unknown scenario '{}'; {}", name_or_path, suggestion(name_or_path, known)));
}

std::string default_shape(const Format& format) {
  const std::filesystem::path path = data_dir() / "scenarios/defaults/shapes.toml";
  const toml::table shapes = parse_toml(read_file(path), path);
  return shapes[format.name].value_or(shapes["other"].value_or(std::string()));
}

int parse_threads(std::string_view text) {
  if (same_name(text, "all")) return kAllThreads;
  const int threads = whole_number<int>(text).value_or(0);
  if (threads < 1)
    throw InputError(fmt::format("'{}' is neither a number of threads nor 'all'", text));
  return threads;
}

}  // namespace tb
