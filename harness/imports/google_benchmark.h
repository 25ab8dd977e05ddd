// The JSON of Google Benchmark: `--benchmark_format=json` or `--benchmark_out`.
#pragma once

#include <span>

#include "imports/imported_run.h"
#include "imports/json_values.h"

namespace tb {

// One row for each benchmark, over its repetitions. Throws InputError, naming the place.
Imported google_benchmark_rows(std::span<const JsonObject> reports);

}  // namespace tb
