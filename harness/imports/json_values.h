// JSON as benchmark programs leave it: one value or several, perhaps among the lines of a log.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/json.h"

namespace tb {

struct JsonObject {
  size_t line = 0;
  std::string text;
};

// Whether the line opens an object, or a list of them.
bool opens_json(std::string_view line);

// Every object that stands alone or in a list that does, with null for NaN and infinity.
// Throws InputError, naming the line.
std::vector<JsonObject> json_objects(std::string_view text);

// Throws InputError for bad syntax, and for nesting or objects too large to be results.
Json parse_json(std::string_view text, size_t first_line = 1);

}  // namespace tb
