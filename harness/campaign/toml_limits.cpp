#include "campaign/toml_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/files.h"

namespace tb {
namespace {

// Just past the string that opens at `at`.
size_t end_of_toml_string(std::string_view text, size_t at) {
  const char quote = text[at];
  const std::string triple(3, quote);
  const std::string closer = text.substr(at, 3) == triple ? triple : std::string(1, quote);
  for (at += closer.size(); at < text.size() && !text.substr(at).starts_with(closer); ++at) {
    if (quote == '"' && text[at] == '\\') ++at;
  }
  // The content of a long string may end in quotes.
  return closer == triple ? text.find_first_not_of(quote, at) : at + 1;
}

// A comment or a string is one token, and so is any other character.
size_t next_toml_token(std::string_view text, size_t at) {
  if (text[at] == '#') return text.find('\n', at);
  return text[at] == '"' || text[at] == '\'' ? end_of_toml_string(text, at) : at + 1;
}

}  // namespace

void refuse_oversized_toml(std::string_view text, const std::filesystem::path& path) {
  refuse_larger_file(path, text.size(), kMostTomlBytes);
  size_t brackets = 0;
  size_t key_parts = 1;
  for (size_t at = 0; at < text.size(); at = next_toml_token(text, at)) {
    const char c = text[at];
    if (c == '[' || c == '{') ++brackets;
    if ((c == ']' || c == '}') && brackets > 0) --brackets;
    if (c == '.') ++key_parts;
    if (c == '=' || c == ',' || c == '\n') key_parts = 1;
    if (std::max(brackets, key_parts) > kDeepestToml) {
      throw InputError(fmt::format("{}:{}: nested more deeply than the limit of {} levels",
                                   path.string(), 1 + std::ranges::count(text.substr(0, at), '\n'),
                                   kDeepestToml));
    }
  }
}

}  // namespace tb
