// The ways a proof can fail.
#pragma once

#include <cstdint>

#include "machine/process.h"
#include "support/enum_names.h"

namespace tb {

enum class Failure : uint8_t {
  kNone,
  kWrongValue,           // further from the float64 sum than rounding explains
  kWrongExactSum,        // wrong at all, on data that needs no rounding
  kStrayWrite,           // outside the rows asked for, or outside a buffer
  kOverstatedExactness,  // the descriptor declares more than is measured
  kWrongQuantizer,
  kMissingInstruction,  // declared, but not executed
  kForeignInstruction,  // can execute, but is outside the tier's features
  kCrash,
  kHang,
  kRace,          // right on one thread, and wrong on several
  kFloatControl,  // it leaves rounding, flushing or traps changed
};
constexpr auto enum_names(Failure /*unused*/) {
  return names("none", "wrong_value", "wrong_exact_sum", "stray_write", "overstated_exactness",
               "wrong_quantizer", "missing_instruction", "foreign_instruction", "crash", "hang",
               "race", "float_control");
}

// Of a child that ended before it had answered.
inline Failure failure_of(const Exit& exit) {
  return exit.kind == Exit::Kind::kTimedOut ? Failure::kHang : Failure::kCrash;
}

}  // namespace tb
