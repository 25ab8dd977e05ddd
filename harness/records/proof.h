// The outcome of an arm's proof.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include "support/enum_names.h"

namespace tb {

enum class ProofStatus : uint8_t { kPass, kFail, kNotRun };
constexpr auto enum_names(ProofStatus /*unused*/) { return names("pass", "fail", "not_run"); }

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
  kUnoptimized,   // it executes code that a JIT left unoptimized
};
constexpr auto enum_names(Failure /*unused*/) {
  return names("none", "wrong_value", "wrong_exact_sum", "stray_write", "overstated_exactness",
               "wrong_quantizer", "missing_instruction", "foreign_instruction", "crash", "hang",
               "race", "float_control", "unoptimized");
}

struct Parity {
  int64_t cases = 0;
  int64_t results = 0;    // a product that a case repeats is checked each time, but counted once
  int64_t differing = 0;  // from the reference's bits
  // From the float64 sum, as a share of the sum over blocks of max |weight| * sum |activation|.
  double worst_error = 0;
};

struct TracedPath {
  int64_t k = 0;
  double instructions_per_32_weights = 0;  // and per token
  std::string highest_isa;                 // a feature as in /proc/cpuinfo, or "base"
  int vector_bits = 0;                     // the widest seen
  std::string fingerprint;                 // of the instructions executed, and how often
};

struct Trace {
  bool traced = false;
  std::string reason;  // why there is no trace
  TracedPath one_token;
  TracedPath tile;
};

// Each is of all the instructions and constants that the routine and its size function can reach.
struct CodeFingerprints {
  std::string multiply;  // also of the descriptor's formats and granules
  std::string prepare;
  std::string pack;
};

struct Proof {
  std::string id;
  ProofStatus status = ProofStatus::kNotRun;
  bool emulated = false;
  // What failed, with the seed that replays it; or why the proof was not run; or, if `requantizes`,
  // the result that shows that.
  std::string reason;
  Failure failure = Failure::kNone;
  Parity parity;
  Trace trace;
  std::optional<CodeFingerprints> code;  // of a variant that runs natively
  bool requantizes = false;              // it is right, but for rounding the weights again
};

}  // namespace tb
