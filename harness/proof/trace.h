// The instruction trace: what really executes in a kernel's own module.
#pragma once

#include <tierbench/kernel.h>

#include <cstdint>
#include <string>

#include "proof/parity_cases.h"
#include "proof/stepping.h"
#include "records/proof.h"
#include "variants/tiers.h"

namespace tb {

// Told of each step of a proof before it is taken, so that a crash can be put down to it.
using Announce = std::function<void(const std::string&)>;

// The step in which a call that has just returned is made again, one instruction at a time. If that
// crashes or never ends, the fault is the trace's, and the code under proof is left untraced.
inline constexpr const char* kStepping = "single-stepping";

// Call it in a child process: see stepping.h. A failure is in `trace` as soon as it is found.
void trace_kernel(const tb_kernel& kernel, const Tier& tier, const Announce& announce,
                  Trace& trace);

struct TracedCall {
  TracedPath path;
  std::string refusal;  // why there is no trace; empty if there is one
};

// For code that declares nothing. `call` does the multiply-accumulates of `shape`, and is made
// twice.
TracedCall trace_call(Code code, const ParityCase& shape, const Announce& announce,
                      const std::function<void()>& call);

}  // namespace tb
