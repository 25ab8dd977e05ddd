// Reading /proc and /sys.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tb {

// Gives the text of a file under /proc or /sys, and an empty one if there is no such file.
using SystemFiles = std::function<std::string(const std::string& path)>;

std::string read_system_file(const std::string& path);

// Nothing for "max" and "-1", which is how cgroups spell no limit.
std::optional<uint64_t> leading_number(std::string_view text);

// From a table of lines such as "inactive_file 4096" or "MemAvailable: 12 kB".
std::optional<uint64_t> table_entry(std::string_view table, std::string_view key);

}  // namespace tb
