// JSON as a run stores it: small, and still fit for reading and for diffs.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/json.h"

namespace tb {

// One line. Floats keep six significant digits, far more than any measurement here has.
std::string json_line(Json json);

// The same, with a line for each entry of the outer lists and tables.
std::string json_document(Json json);

struct JsonLimits {
  size_t depth = 32;
  size_t keys = 5'000;  // in one object
  size_t values = 0;    // in all
};

// Throws InputError for a text past the limits, before it has taken any memory for its values.
ParsedJson parse_json(std::string_view text, const JsonLimits& limits);

// Turns any complaint about what `read` finds into an InputError that names the place.
void reading(const std::string& place, const std::function<void()>& read);

// Rounds to `digits` significant digits.
double significant(double value, int digits);

}  // namespace tb
