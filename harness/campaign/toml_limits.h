// How large a scenario may be.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace tb {

inline constexpr size_t kMostTomlBytes = 256'000;
inline constexpr size_t kDeepestToml = 16;  // brackets within brackets, and the parts of a key
inline constexpr size_t kLongestTomlList = 256;
inline constexpr size_t kMostTomlTables = 1'000;  // in one list, such as that of the claims

// Throws InputError, naming the line, for a text past the first two, which must hold before
// it is parsed: the parser recurses.
void refuse_oversized_toml(std::string_view text, const std::filesystem::path& path);

}  // namespace tb
