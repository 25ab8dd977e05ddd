// The checks of machine code, parity and the instruction trace, which every arm passes before it is
// timed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.h"
#include "variants/kernel_code.h"
#include "variants/parity.h"
#include "variants/trace.h"
#include "variants/variant.h"

namespace tb {

enum class ProofStatus : uint8_t { kPass, kFail, kNotRun };
constexpr auto enum_names(ProofStatus /*unused*/) { return names("pass", "fail", "not_run"); }

struct Proof {
  std::string id;
  ProofStatus status = ProofStatus::kNotRun;
  bool emulated = false;
  // Of a failure, with the seed that replays it; why it was not run; or how a build that passed
  // requantizes.
  std::string reason;
  Failure failure = Failure::kNone;
  Parity parity;                         // its counts; a failure is told above
  Trace trace;                           // likewise
  std::optional<CodeFingerprints> code;  // of a variant that runs natively

  [[nodiscard]] bool requantized() const { return status == ProofStatus::kPass && !reason.empty(); }
};

struct ProofOptions {
  int jobs = 1;                // children at a time
  double silent_seconds = 60;  // on a CPU or asleep, after which a child at one case has hung
  std::function<void(const Proof&)> on_done;
};

// Runs the checks in a child process, which may crash or hang. An emulated variant gets parity.
// Throws if the child fails through no fault of the kernel, as when address space runs out.
std::vector<Proof> prove_all(const std::vector<Variant>& variants, uint64_t seed,
                             const ProofOptions& options);

// Checks announce each step and fill in the proof.
using Checks = std::function<void(Proof&, const Announce&)>;

// Other checks than a variant's, in the same kind of child.
Proof prove_with(Proof blank, const Checks& checks, uint64_t seed,
                 const ProofOptions& options = {});

// Parity for each quantizer of a module, with ids such as "q8_k@avx2".
std::vector<Proof> prove_quantizers(const tb_module& module, uint64_t seed);

// docs/run-format.md has the keys.
Json to_json(const Proof& proof);

Proof proof_from_json(const Json& json);

}  // namespace tb
