// The `kernel` level as a plain Google Benchmark program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "variants/variant.h"

namespace tb {

struct MicroOptions {
  int64_t k = 4096;
  int64_t tokens = 32;              // of prefill
  std::vector<std::string> events;  // beside the usual ones
  std::vector<std::string> flags;   // Google Benchmark's
};

// One benchmark for each variant that can run, phase and regime: "q8_0/dot@avx2/decode/l2". False
// if a variant failed its proof or an output check. Throws InputError for a bad flag, or a filter
// that matches nothing.
bool run_micro(const std::vector<Variant>& variants, const MicroOptions& options);

}  // namespace tb
