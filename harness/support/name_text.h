// A file's name is any bytes, and JSON holds only UTF-8. So a byte that is no part of a UTF-8
// character is written as in C: the Latin-1 name "café" becomes caf\xE9.
#pragma once

#include <string>
#include <string_view>

namespace tb {

// For a message, which may quote a name. It leaves UTF-8 as it is, so it may be applied twice.
std::string utf8_text(std::string_view bytes);

// For an id or a stored path. It also escapes the backslash of a name that itself holds "\x", so
// different names give different texts.
std::string name_as_text(std::string_view name);

// The inverse of `name_as_text`.
std::string name_from_text(std::string_view text);

}  // namespace tb
