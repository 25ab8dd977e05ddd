// The checks of machine code, parity and the instruction trace, which every arm passes before it is
// timed.
#pragma once

#include "proof/kernel_code.h"
#include "proof/parity.h"
#include "proof/trace.h"
#include "variants/variant.h"

namespace tb {

struct ProofOptions {
  int jobs = 1;                // children at a time
  double silent_seconds = 60;  // on a CPU or asleep, after which a child at one case has hung
  bool reuse = false;          // a proof that the same code has passed before need not be repeated
  std::function<void(const std::string& subject)> on_start;
  std::function<void(const Proof&)> on_done;
};

// Runs the checks in a child process, which may crash or hang. An emulated variant gets parity.
// Throws if the child fails through no fault of the kernel, as when address space runs out.
std::vector<Proof> prove_all(const std::vector<Variant>& variants, uint64_t seed,
                             const ProofOptions& options);

// Checks announce each step, fill in the proof, and throw ProofFailure at the first fault.
using Checks = std::function<void(Proof&, const Announce&)>;

// Runs other checks than a variant's in such a child. They start from `blank`.
Proof prove_with(Proof blank, const Checks& checks, uint64_t seed,
                 const ProofOptions& options = {});

// The same for several, side by side.
std::vector<Proof> prove_each(const std::vector<std::pair<Proof, Checks>>& tasks, uint64_t seed,
                              const ProofOptions& options);

// Parity for each quantizer of a module, with ids such as "q8_k@avx2".
std::vector<Proof> prove_quantizers(const tb_module& module, uint64_t seed);

}  // namespace tb
