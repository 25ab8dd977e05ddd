// Parity and the trace for a ggml build. Both run in a child process: see proof/proof.h.
#pragma once

#include <cstdint>

#include "ggml/build.h"
#include "proof/proof.h"

namespace tb {

// Its vec_dot, which the `kernel` level times.
Checks dot_checks(const GgmlBuild& build, const Format& format, uint64_t seed);

struct GraphRoutes {
  bool repack = true;
  bool experts = true;
};

// Its MUL_MAT, MUL_MAT_ID and expert block, which the levels above time.
Checks graph_checks(const GgmlBuild& build, const Format& format, GraphRoutes routes,
                    uint64_t seed);

}  // namespace tb
