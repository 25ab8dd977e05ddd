// The names that scenarios and the command line share: scenarios, shapes, formats, thread counts.
#include <fmt/core.h>

#include <charconv>

#include "campaign/scenario.h"
#include "campaign/toml_table.h"
#include "support/files.h"

namespace tb {

Scenario load_scenario(const std::string& name_or_path) {
  namespace fs = std::filesystem;
  const fs::path typed = name_or_path;
  if (fs::is_regular_file(typed) || typed.has_parent_path() || typed.extension() == ".toml") {
    return parse_scenario(read_file(typed), typed);
  }
  std::vector<std::string> known;
  for (const fs::directory_entry& entry : fs::directory_iterator(data_dir() / "scenarios")) {
    if (entry.path().extension() != ".toml") continue;
    known.push_back(entry.path().stem());
    if (same_name(known.back(), name_or_path)) return parse_scenario(read_file(entry), entry);
  }
  std::ranges::sort(known);
  throw InputError(
      fmt::format("unknown scenario '{}'; {}", name_or_path, suggestion(name_or_path, known)));
}

std::optional<std::string> find_shape(std::string_view name) {
  for (const std::string& shape : shape_names()) {
    if (same_name(shape, name)) return shape;
  }
  return std::nullopt;
}

std::string default_shape(const Format& format) {
  const std::filesystem::path path = data_dir() / "scenarios/defaults/shapes.toml";
  const toml::table shapes = parse_toml(read_file(path), path);
  return shapes[format.name].value_or(shapes["other"].value_or(std::string()));
}

const Format& parse_format(std::string_view name) {
  std::vector<std::string> known;
  for (const Format& format : all_formats()) {
    if (!format.has_kernels()) continue;
    if (same_name(format.name, name)) return format;
    known.emplace_back(format.name);
  }
  throw InputError(
      fmt::format("no kernels for the format '{}'; {}", name, suggestion(name, known)));
}

int parse_threads(std::string_view text) {
  if (same_name(text, "all")) return kAllThreads;
  int threads = 0;
  if (std::from_chars(text.begin(), text.end(), threads).ptr != text.end() || threads < 1) {
    throw InputError(fmt::format("'{}' is neither a number of threads nor 'all'", text));
  }
  return threads;
}

}  // namespace tb
