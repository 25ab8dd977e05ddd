// Parity and the instruction trace, which every arm passes before it is timed.
#pragma once

#include <cstdint>
#include <string>

#include "support/json.h"
#include "variants/variant.h"

namespace tb {

enum class ProofStatus : uint8_t { kPass, kFail, kNotRun };

struct Proof {
  std::string id;
  ProofStatus status = ProofStatus::kNotRun;
  bool emulated = false;
  std::string reason;  // of a failure, with the seed that replays it; or why it was not run
};

// Runs both checks in a child process, which may crash or hang. An emulated variant gets parity.
Proof prove(const Variant& variant, uint64_t seed);

// Keys: id, status, how, reason, parity{cases, results, differing, worst_error}, and trace, which
// is {traced: false, reason} or {traced: true, one_token: PATH, tile: PATH}. A PATH has
// instructions_per_32_weights, highest_isa and fingerprint. Equal fingerprints mean that the
// same instructions executed.
Json to_json(const Proof& proof);

}  // namespace tb
