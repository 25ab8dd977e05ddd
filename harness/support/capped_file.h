// Reads a file whose size nobody vouches for.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tb {

// Throws InputError, naming the file, if it cannot be read or has more than `most_bytes`, a whole
// number of KiB. `kind` says what it should be, as in "a dump".
std::string read_capped_file(const std::filesystem::path& path, size_t most_bytes,
                             std::string_view kind);

}  // namespace tb
