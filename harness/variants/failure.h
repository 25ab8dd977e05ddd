// The ways a proof can fail.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "machine/process.h"

namespace tb {

enum class Failure : uint8_t {
  kNone,
  kWrongValue,           // further from the float64 sum than rounding explains
  kWrongExactSum,        // wrong at all, on data that needs no rounding
  kStrayWrite,           // outside the rows asked for, or outside a buffer
  kOverstatedExactness,  // the descriptor declares more than is measured
  kWrongQuantizer,
  kMissingInstruction,  // declared, but not executed
  kForeignInstruction,  // executed, but outside the tier's features
  kCrash,
  kHang,
};

inline constexpr auto kFailureNames = std::to_array<std::string_view>(
    {"none", "wrong_value", "wrong_exact_sum", "stray_write", "overstated_exactness",
     "wrong_quantizer", "missing_instruction", "foreign_instruction", "crash", "hang"});

inline std::string_view to_string(Failure failure) {
  return kFailureNames.at(static_cast<size_t>(failure));
}

// Of a child that ended before it had answered.
inline Failure failure_of(const Exit& exit) {
  return exit.kind == Exit::Kind::kTimedOut ? Failure::kHang : Failure::kCrash;
}

}  // namespace tb
