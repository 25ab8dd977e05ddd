// JSON as a run stores it: small, and still fit for reading and for diffs.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/json.h"

namespace tb {

// One line. Floats keep six significant digits, far more than any measurement here has.
std::string json_line(Json json);

// The same, with a line for each entry of the outer lists and tables.
std::string json_document(Json json);

// Null, and so empty, if it is absent.
const Json& part_of(const Json& json, const std::string& key);

// Just past the string that opens at `at`.
size_t end_of_json_string(std::string_view text, size_t at);

// Whether the outermost object has the key, spelt without escapes. Nothing is parsed.
bool has_outer_key(std::string_view text, std::string_view key);

inline constexpr size_t kDeepestJson = 32;

struct JsonExcess {
  size_t offset = 0;
  std::string cause;
};

// Where a text is unfit for the library, which recurses into nested values and searches an object's
// keys one by one.
std::optional<JsonExcess> json_excess(std::string_view text, size_t most_keys, size_t most_values);

// The library's message, without its code.
std::string json_complaint(const std::exception& error);

// Turns any complaint about what `read` finds into an InputError that names the place.
void reading(const std::string& place, const std::function<void()>& read);

// Rounds to `digits` significant digits.
double significant(double value, int digits);

}  // namespace tb
