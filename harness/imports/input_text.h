// Text that comes from another tool's file: decoding it, quoting it, and making it fit to store.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tb {

// UTF-8 with plain spaces and "\n" line ends, from UTF-8, UTF-16 or Windows-1252.
std::string decoded_text(std::string_view bytes);

// Every line, empty ones too, so that line N is at index N - 1.
std::vector<std::string_view> lines_of(std::string_view text);

// Throws InputError: "line N: cause".
[[noreturn]] void refuse_line(size_t line, std::string_view cause);

// Throws InputError if this line, or row, of a table is too long to be one.
void limit_line(size_t line, size_t bytes);

// In quotes and cut short, for a message.
std::string cited(std::string_view text);

// One short line without the folders of any path, which may name a user.
std::string storable(std::string_view text);

// What follows the last slash or backslash.
std::string_view file_name_of(std::string_view path);

inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace tb
