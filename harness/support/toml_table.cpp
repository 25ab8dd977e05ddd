#include "support/toml_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

[[noreturn]] void expected_instead(std::string_view wanted, const toml::node& node) {
  std::ostringstream found;
  if (node.is_value()) {
    node.visit([&](const auto& value) { found << value; });
  } else {
    found << (node.is_table() ? "a table" : "a list");
  }
  throw InputError(fmt::format("expected {}, found {}", wanted, found.str()));
}

void refuse_deep_nesting(const toml::node& node, size_t depth) {
  if (depth > kDeepestToml) {
    throw InputError(fmt::format("{}: nested more deeply than the limit of {} levels",
                                 place_of(node.source()), kDeepestToml));
  }
  if (const toml::array* list = node.as_array()) {
    for (const toml::node& each : *list) refuse_deep_nesting(each, depth + 1);
  } else if (const toml::table* table = node.as_table()) {
    for (const auto& [key, each] : *table) refuse_deep_nesting(each, depth + 1);
  }
}

}  // namespace

toml::table parse_toml(std::string_view text, const std::filesystem::path& path) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError(path.string() + ":1: the file is UTF-16, and TOML must be saved as UTF-8");
  }
  refuse_larger_file(path, text.size(), kMostTomlBytes);
  size_t dots = 0;
  const auto* excess =
      std::ranges::find_if(text, [&](char c) { return c == '.' && ++dots > kMostTomlDots; });
  if (excess != text.end()) {
    throw InputError(fmt::format("{}:{}: more dots than the limit of {}", path.string(),
                                 1 + std::count(text.begin(), excess, '\n'), kMostTomlDots));
  }
  try {
    toml::table root = toml::parse(text, path.string());
    refuse_deep_nesting(root, 0);
    return root;
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}: {}", place_of(error.source()), error.description()));
  }
}

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}:{}", source.path ? *source.path : "", source.begin.line,
                     source.begin.column);
}

std::string toml_text(const toml::node& node) {
  if (!node.is_string()) expected_instead("text in quotes", node);
  return std::string(trim(node.as_string()->get()));
}

int64_t toml_integer(const toml::node& node, int64_t least, int64_t most) {
  const std::optional<int64_t> value = node.is_number() ? node.value<int64_t>() : std::nullopt;
  if (!value || *value < least || *value > most) {
    expected_instead(fmt::format("a whole number from {} to {}", least, most), node);
  }
  return *value;
}

double toml_number(const toml::node& node, double least, double most) {
  const std::optional<double> value = node.value<double>();
  const bool in_range = value && *value >= least && *value <= most;  // false for NaN too
  if (!in_range) expected_instead(fmt::format("a number from {:g} to {:g}", least, most), node);
  return *value;
}

TomlTable::TomlTable(const toml::node& node, const std::vector<std::string>& known)
    : table_(node.as_table()) {
  if (table_ == nullptr) {
    throw InputError(fmt::format("{}: expected a table, with keys such as '{}'",
                                 place_of(node.source()), known.front()));
  }
  for (const auto& [key, value] : *table_) {
    if (std::ranges::count(known, key.str()) == 0) {
      throw InputError(fmt::format("{}: unknown key '{}'; {}", place_of(key.source()), key.str(),
                                   suggestion(key.str(), known)));
    }
    // Each claim gets a copy of the top level's lists, so the two numbers multiply.
    const toml::array* list = value.as_array();
    if (list == nullptr) continue;
    const size_t most = list->is_array_of_tables() ? kMostTomlTables : kLongestTomlList;
    if (list->size() > most)
      refuse(key, value, fmt::format("there are more than the limit of {}", most));
  }
}

void TomlTable::refuse(std::string_view key, const toml::node& node, std::string_view cause) {
  throw InputError(fmt::format("{}: {}: {}", place_of(node.source()), key, cause));
}

}  // namespace tb
