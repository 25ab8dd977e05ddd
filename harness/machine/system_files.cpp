#include "machine/system_files.h"

#include <charconv>
#include <fstream>
#include <sstream>
#include <vector>

#include "support/text.h"

namespace tb {

std::string read_system_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::optional<uint64_t> leading_number(std::string_view text) {
  text = trim(text);
  uint64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return {};
  return value;
}

std::optional<uint64_t> table_entry(std::string_view table, std::string_view key) {
  for (const std::string& line : split(table, "\n")) {
    if (!line.starts_with(key)) continue;
    const std::vector<std::string> words = split(line, ": ");
    if (words.size() >= 2 && words[0] == key) return leading_number(words[1]);
  }
  return {};
}

}  // namespace tb
