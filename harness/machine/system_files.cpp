#include "machine/system_files.h"

#include <fstream>
#include <sstream>

#include "support/text.h"

namespace tb {

std::string read_system_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code unreadable;
  return {std::filesystem::directory_iterator(folder, unreadable),
          std::filesystem::directory_iterator()};
}

std::vector<int> threads_of(int pid) {
  std::vector<int> threads;
  for (const auto& task : entries_of("/proc/" + std::to_string(pid) + "/task"))
    threads.push_back(std::stoi(task.filename()));
  return threads;
}

std::vector<std::string> stat_fields(std::string_view stat) {
  return split(stat.substr(stat.rfind(')') + 1), " ");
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
