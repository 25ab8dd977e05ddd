// JSON as a run stores it: small, and still fit for reading and for diffs.
#pragma once

#include <string>

#include "support/json.h"

namespace tb {

// One line. Floats keep six significant digits, far more than any measurement here has.
std::string json_line(Json json);

// The same, with a line for each entry of the outer lists and tables.
std::string json_document(Json json);

// Rounds to `digits` significant digits.
double significant(double value, int digits);

}  // namespace tb
