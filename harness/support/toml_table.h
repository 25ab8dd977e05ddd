// Reads a TOML table strictly: every complaint names the file, line and column.
#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace tb {

inline constexpr size_t kMostTomlBytes = 256'000;
inline constexpr size_t kDeepestToml = 16;  // tables and lists within each other
inline constexpr size_t kLongestTomlList = 256;
inline constexpr size_t kMostTomlTables = 1'000;  // in one list, such as that of the claims
// The parser limits brackets, but recurses for each part of a dotted key.
inline constexpr size_t kMostTomlDots = 16'384;

// Throws InputError, naming the line, for bad TOML and for a text past the limits.
toml::table parse_toml(std::string_view text, const std::filesystem::path& path);

std::string place_of(const toml::source_region& source);

// These convert one value, or throw InputError saying what was expected.
std::string toml_text(const toml::node& node);
int64_t toml_integer(const toml::node& node, int64_t least, int64_t most);
double toml_number(const toml::node& node, double least, double most);

class TomlTable {
 public:
  // Throws for a key outside `known`, with a suggestion, and for a list past the limits.
  TomlTable(const toml::node& node, const std::vector<std::string>& known);

  [[nodiscard]] std::string place() const { return place_of(table_->source()); }

  // Null if the key is absent.
  [[nodiscard]] const toml::node* find(std::string_view key) const { return table_->get(key); }

  // Leaves `target` alone if the key is absent.
  template <class Target, class Convert>
  void read(std::string_view key, Target& target, const Convert& convert) const {
    if (const toml::node* node = find(key)) target = located(key, *node, convert);
  }

  // A single value counts as a list of one.
  template <class Value, class Convert>
  void read_list(std::string_view key, std::vector<Value>& target, const Convert& convert) const {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    target.clear();
    if (const toml::array* list = node->as_array()) {
      for (const toml::node& each : *list) target.push_back(located(key, each, convert));
      if (target.empty()) refuse(key, *node, "the list is empty");
    } else {
      target.push_back(located(key, *node, convert));
    }
  }

 private:
  [[noreturn]] static void refuse(std::string_view key, const toml::node& node,
                                  std::string_view cause);

  template <class Convert>
  static auto located(std::string_view key, const toml::node& node, const Convert& convert) {
    try {
      return convert(node);
    } catch (const InputError& error) {
      refuse(key, node, error.what());
    }
  }

  const toml::table* table_;
};

}  // namespace tb
