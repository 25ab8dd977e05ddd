// What one cell runs.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include "records/op.h"
#include "support/enum_names.h"

namespace tb {

enum class Level : uint8_t { kKernel, kGemm, kModel };
constexpr auto enum_names(Level /*unused*/) { return names("kernel", "gemm", "model"); }

enum class Phase : uint8_t { kDecode, kPrefill };
constexpr auto enum_names(Phase /*unused*/) { return names("decode", "prefill"); }

// Where the weights come from.
enum class Regime : uint8_t { kL1, kL2, kL3, kDram };
constexpr auto enum_names(Regime /*unused*/) { return names("l1", "l2", "l3", "dram"); }

enum class RoutingKind : uint8_t { kUniform, kZipf, kReplay };
constexpr auto enum_names(RoutingKind /*unused*/) { return names("uniform", "zipf", "replay"); }

enum class Placement : uint8_t {
  kSpread,     // cores of the fastest class, then other classes, then SMT siblings
  kAllCores,   // the same, but "all" threads include Intel's efficiency cores
  kSiblings,   // both siblings of a core before the next core
  kFastCores,  // the fastest class only
  kSlowCores,  // the other classes only
};
constexpr auto enum_names(Placement /*unused*/) {
  return names("spread", "all-cores", "siblings", "fast-cores", "slow-cores");
}

// On which NUMA nodes the weights lie. Pages alternate among several.
enum class MemoryPolicy : uint8_t {
  kLocal,       // the nodes of the threads
  kOneNode,     // that of the first thread
  kInterleave,  // all
};
constexpr auto enum_names(MemoryPolicy /*unused*/) {
  return names("local", "one-node", "interleave");
}

// The threads that share a workload, and where they and their memory are.
struct Team {
  int threads = 1;
  Placement placement = Placement::kSpread;
  MemoryPolicy memory = MemoryPolicy::kLocal;

  auto operator<=>(const Team&) const = default;
};

// One matrix.
struct KernelShape {
  int64_t k = 0;
  int64_t rows = 0;

  auto operator<=>(const KernelShape&) const = default;
};

// A model's feed-forward block. A dense one has one expert.
struct GemmShape {
  int64_t k = 0;           // the hidden size
  int64_t rows = 0;        // the width of an expert
  int64_t whole_rows = 0;  // more than `rows` if the width was cut to fit the budget
  int64_t experts = 1;
  int64_t experts_used = 1;
  RoutingKind routing = RoutingKind::kUniform;
  std::string model;  // a shape's name, or a file's without its folder
  bool synthetic = true;
  int64_t layers = 0;  // from which a routing is replayed

  auto operator<=>(const GemmShape&) const = default;
};

// For the engines of builds, by the names of llama-bench's JSON output.
using BuildOptions = std::map<std::string, std::string>;

// A whole forward pass.
struct ModelShape {
  std::string model;  // as in GemmShape
  bool synthetic = true;
  int64_t experts = 1;
  int64_t layers = 0;
  int64_t whole_layers = 0;  // more than `layers` in a slice
  int64_t depth = 0;         // tokens that are already in the context
  bool all_logits = false;   // a batch that verifies drafted tokens needs every token's

  // A synthetic model's formats, where not all are the workload's: the experts' by share of the
  // layers.
  std::map<std::string, double> expert_formats;
  std::string rest_format;

  // The key in Run::arms of the build whose engine runs the arms that are kernels; empty for ours.
  std::string engine;
  BuildOptions engine_options;

  auto operator<=>(const ModelShape&) const = default;
};

struct Workload {
  Phase phase = Phase::kDecode;
  std::string format;
  Regime regime = Regime::kDram;
  int threads = 1;
  Placement placement = Placement::kSpread;
  MemoryPolicy memory = MemoryPolicy::kLocal;
  int64_t tokens = 1;  // per call; a model's decode makes this many calls of one token
  std::variant<KernelShape, GemmShape, ModelShape, OpShape> shape;  // the levels' first, in order

  [[nodiscard]] Team team() const { return {threads, placement, memory}; }

  // Null unless it is one op other than a product of weights.
  [[nodiscard]] const OpShape* op() const { return std::get_if<OpShape>(&shape); }

  [[nodiscard]] Level level() const {
    if (op() == nullptr) return static_cast<Level>(shape.index());
    return op()->threaded ? Level::kGemm : Level::kKernel;
  }

  // Each throws for another shape.
  [[nodiscard]] const KernelShape& kernel() const { return std::get<KernelShape>(shape); }
  [[nodiscard]] const GemmShape& gemm() const { return std::get<GemmShape>(shape); }
  [[nodiscard]] const ModelShape& model() const { return std::get<ModelShape>(shape); }
  KernelShape& kernel() { return std::get<KernelShape>(shape); }
  GemmShape& gemm() { return std::get<GemmShape>(shape); }
  ModelShape& model() { return std::get<ModelShape>(shape); }

  // Whether its products go through routed experts.
  [[nodiscard]] bool routed() const;
  // As in ModelShape; empty at the other levels.
  [[nodiscard]] std::string engine() const {
    return level() == Level::kModel ? model().engine : "";
  }
  [[nodiscard]] bool is_profiled_by_op() const;
  [[nodiscard]] int64_t tokens_per_call() const { return phase == Phase::kDecode ? 1 : tokens; }

  auto operator<=>(const Workload&) const = default;
};

// As ggml names it; "all" for a model in all its formats.
std::string op_name(const Workload& workload);

// "2 threads", or "8 threads on fast-cores, memory one-node".
std::string label(const Team& team);

// "K 4096 x 64 rows, 32 tokens, l2" or "llama-3.2-1b (slice: 2 of 16 layers), pp64, 2 threads".
std::string label(const Workload& workload);

}  // namespace tb
