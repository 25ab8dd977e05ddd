// The error rates of a `self-check` run, as the command prints them.
#pragma once

#include <string>

#include "judge/error_rates.h"
#include "support/json.h"

namespace tb {

std::string error_report_text(const Run& run, const ErrorRates& rates);

// A rate is `count`, `total`, `rate` (null without cells) and its Wilson `interval`.
Json error_report_json(const Run& run, const ErrorRates& rates);

}  // namespace tb
