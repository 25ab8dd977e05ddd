// Names as people type them, and quantities as people read them.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

std::string lower_case(std::string_view text);

std::string_view trim(std::string_view text);

// The trimmed, non-empty pieces between any of the `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// With every `from` turned into `to`.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// On one line, with nothing left that Markdown or GitHub would act on.
std::string markdown_escaped(std::string_view text);

// Whether two names agree once case, hyphens, underscores and spaces are ignored.
bool same_name(std::string_view a, std::string_view b);

// "did you mean 'x'?" if one of `known` is close to `typed`; otherwise a list of them.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

// The word as a POSIX shell must be given it.
std::string shell_quoted(std::string_view word);

// Nothing unless all of `digits` is one number that fits in T.
template <class T>
std::optional<T> whole_number(std::string_view digits, int base = 10) {
  T value{};
  const char* const first = digits.data();
  const char* const end = first + digits.size();
  const auto [last, error] = std::from_chars(first, end, value, base);
  return error == std::errc() && last == end ? std::optional(value) : std::nullopt;
}

// Leaves only the file's name of each absolute path in `text`.
std::string without_folders(const std::string& text);

// "1 cell", "2 cells".
std::string counted(size_t count, std::string_view noun);

// As in "2026-01-31T23:59:59Z".
std::string utc_now();

std::string format_bytes(double bytes);

std::string format_duration(double seconds);

}  // namespace tb
