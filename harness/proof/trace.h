// The instruction trace: what really executes in a kernel's own module. Call these functions only
// in a child process: see stepping.h.
#pragma once

#include "proof/parity_call.h"
#include "proof/parity_cases.h"
#include "proof/stepping.h"
#include "variants/tiers.h"

namespace tb {

// The step in which a call that has just returned is made again, one instruction at a time. If that
// crashes or never ends, the fault is the trace's, and the code under proof is left untraced.
inline constexpr const char* kStepping = "single-stepping";

// Throws ProofFailure if a declared instruction never executes, or one outside the tier does.
Trace trace_kernel(const tb_kernel& kernel, const Tier& tier, const Announce& announce);

struct TracedCall {
  TracedPath path;
  std::string refusal;                    // why there is no trace; empty if there is one
  std::vector<Instruction> instructions;  // all that executed
};

// `call` does the multiply-accumulates of `shape`, and is made twice.
TracedCall trace_call(Code code, const ParityCase& shape, const Announce& announce,
                      const std::function<void()>& call);

}  // namespace tb
