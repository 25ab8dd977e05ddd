// Single ops: from a build's description to ours, and back into a graph that runs.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "ggml/shim/interface.h"
#include "model/margins.h"
#include "records/workload.h"

namespace tb {

// A batch of `tokens` at `depth` has this node. Nothing if it cannot be run alone: it has an
// operand whose values we cannot make or read, or it calls a function of the engine's.
std::optional<Workload> op_workload(const shim::Node& node, int64_t tokens, int64_t depth);

// Memory for a build, with margins.
class BuildMemory final : public shim::Memory {
 public:
  explicit BuildMemory(Arena& arena, std::function<void()> before_repacking = {})
      : arena_(arena), before_repacking_(std::move(before_repacking)) {}

  void* allocate(size_t bytes) override {
    return margins_.allocate(arena_, bytes, "buffers").data();
  }
  void before_repacking() override {
    if (before_repacking_) before_repacking_();
  }
  [[nodiscard]] const Margins& margins() const { return margins_; }

 private:
  Arena& arena_;
  std::function<void()> before_repacking_;
  Margins margins_;
};

// Throws std::runtime_error if the build has no such op.
std::unique_ptr<shim::SingleOp> make_single_op(shim::Library& library, const OpShape& shape,
                                               std::span<const Bytes> sources, Bytes result,
                                               int threads, shim::Memory& memory);

}  // namespace tb
