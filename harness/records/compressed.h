// The gzip files that hold a finished run's samples.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>

namespace tb {

// Calls `take` with each line of a file, compressed or not, and the line's number. A last line
// without its newline is passed over unless the file is `whole`. Throws InputError.
void for_each_line(const std::filesystem::path& path, bool whole, size_t longest_line,
                   const std::function<void(std::string_view, size_t)>& take);

// Returns once the file is on the disk, so that its source may be removed.
void write_compressed(const std::filesystem::path& path, std::string_view text);

}  // namespace tb
