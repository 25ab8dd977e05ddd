// Probes: small calls that both builds make, to show where they execute different code.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ggml/engine_process.h"
#include "model/model.h"
#include "review/side.h"

namespace tb {

// llama-bench's, and the shortest that builds still treat as a long one.
inline constexpr int64_t kPrompt = 512;
inline constexpr int64_t kShortPrompt = 64;

struct Probe {
  enum class Route : uint8_t {
    kDot,      // vec_dot
    kProduct,  // MUL_MAT, or with experts MUL_MAT_ID
    kBlock,    // gate, up and down as an engine composes them, which it may fuse
    kOp,
  };

  Route route = Route::kProduct;
  Workload workload;  // of an op's cell; for the other routes a GemmShape of one matrix
  bool repack = true;
  bool of_model = false;  // the user's model makes this call

  [[nodiscard]] std::string op() const { return op_name(workload); }
};

struct ProbeSet {
  std::vector<Probe> probes;
  // Ops that the builds give different operands, or that only one has.
  std::vector<Workload> unlike;
  std::set<std::string> unrunnable;  // ops that cannot be run alone
};

// Every type that both builds have, on shapes that take each of their routes, and the usual ops.
// A probe of each kind is also made on `threads`.
ProbeSet general_probes(const Side& baseline, const Side& patched, int threads);

// The model's products, and its other ops as the builds' engines compute them at `depth`: for one
// token, and for a prompt.
ProbeSet model_probes(const Side& baseline, const Side& patched, const Model& model,
                      const EngineSetting& setting, int64_t depth);

}  // namespace tb
