// Parity on several threads at once, for the routines that the levels call so: `prepare` and
// `multiply`. Only for a child process: it takes over SIGALRM.
#pragma once

#include "proof/parity_call.h"

namespace tb {

// For a kernel that has passed parity on one thread. Throws ProofFailure at a wrong result. A
// kernel that may have state is given more shapes and far more pauses.
void check_on_threads(const tb_kernel& kernel, uint64_t seed, bool may_have_state,
                      const Announce& announce);

}  // namespace tb
