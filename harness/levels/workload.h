// What one cell runs, as plain data.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "machine/topology.h"
#include "model/model.h"
#include "support/enum_names.h"
#include "support/files.h"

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

constexpr auto enum_names(Placement /*unused*/) {
  return names("spread", "siblings", "fast-cores", "slow-cores");
}

struct Workload {
  Level level = Level::kKernel;
  Phase phase = Phase::kDecode;
  std::string format;
  Regime regime = Regime::kDram;
  int threads = 1;
  Placement placement = Placement::kSpread;
  int64_t tokens = 1;  // per call; a model's decode makes this many calls of one token

  // `kernel`: the matrix. `gemm`: the hidden size, and the width of an expert.
  int64_t k = 0;
  int64_t rows = 0;

  int64_t whole_rows = 0;  // more than `rows` if the width was cut to fit the budget
  int64_t experts = 1;
  int64_t experts_used = 1;
  RoutingKind routing = RoutingKind::kUniform;

  std::string model;  // a shape's name, or a file's without its folder
  bool synthetic = true;
  int64_t layers = 0;
  int64_t whole_layers = 0;  // more than `layers` in a slice
  int64_t depth = 0;
  bool all_logits = false;  // a batch that verifies drafted tokens needs every token's
  // A synthetic model's formats, where not all are `format`: the experts' by share of the layers.
  std::map<std::string, double> expert_formats;
  std::string rest_format;

  [[nodiscard]] int64_t tokens_per_call() const { return phase == Phase::kDecode ? 1 : tokens; }
  auto operator<=>(const Workload&) const = default;
};

// "K 4096 x 64 rows, 32 tokens, l2" or "llama-3.2-1b (slice: 2 of 16 layers), pp64, 2 threads".
std::string label(const Workload& workload);

// The workload's model, as a slice of `layers` unless that is 0. Its weights are not loaded.
Model describe_model(const Workload& workload, const FilePaths& files, int64_t layers);

}  // namespace tb
