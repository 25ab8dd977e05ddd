#include "ggml/build_proof.h"

#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <cmath>

#include "formats/rounding.h"
#include "ggml/float_parity.h"
#include "ggml/products.h"
#include "model/experts.h"
#include "model/synthetic.h"
#include "model/weight_store.h"
#include "support/hash.h"

namespace tb {
namespace {

constexpr std::array kFloatDataKinds = {DataKind::kExtreme, DataKind::kExactSums,
                                        DataKind::kQuantized, DataKind::kHeavyTailed};
// Builds change their route with the rows (multiples of 4 to 32 are repacked) and the tokens (in
// fours; from 32 or 64 on, by unpacking the weights).
constexpr auto kRowsAndTokens = std::to_array<std::array<int64_t, 2>>(
    {{32, 1}, {19, 1}, {32, 2}, {48, 7}, {19, 5}, {32, 17}, {96, 70}});
constexpr int64_t kCheckedExperts = 4;
constexpr int64_t kUsualK = 4096;
constexpr const char* kDotRoute = "vec_dot";

// Tracing takes microseconds for each instruction, so traced calls are small. AMX takes only
// matrices of a multiple of 32 rows.
constexpr ParityCase kTracedDot{DataKind::kQuantized, 16, 1024, 1};
constexpr ParityCase kTracedToken{DataKind::kQuantized, 32, 512, 1};
constexpr ParityCase kTracedTile{DataKind::kQuantized, 32, 256, 64};
constexpr ParityCase kSmallTracedTile{DataKind::kQuantized, 32, 256, 5};
constexpr ParityCase kTracedPair{DataKind::kQuantized, 16, 1024, 2};  // for a vec_dot of two rows
constexpr double kSlowInstructionsPer32 = 40;
constexpr uint64_t kSameDataSeed = 1;

constexpr int64_t kBlockHidden = 256;
constexpr int64_t kBlockWidth = 512;
// Of a token's result, in root mean squares. Quantizing activations twice costs 1% to 3%.
constexpr double kBlockTolerance = 0.06;
// Every output starts at this value, which an expert block must add to.
constexpr float kResidual = 1;

double relative_error(const float* expected, const float* out) {
  double errors = 0;
  double squares = 0;
  for (int64_t i = 0; i < kBlockHidden; ++i) {
    errors += std::pow(out[i] - kResidual - expected[i], 2);
    squares += expected[i] * expected[i];
  }
  return std::sqrt(errors / squares);
}

// A build's whole expert block, whose operations it may fuse, against ours on plain code, which
// quantizes no activations. Returns what is wrong; empty if nothing is.
std::string check_expert_block(LayerGraph graph, const Format& format, int64_t experts,
                               int64_t used, uint64_t seed, Arena& arena) {
  const auto add_layer = [&](uint64_t own) {
    const auto tensor = [&](const char* name, int64_t k, int64_t rows) {
      return synthetic_tensor(format, k, rows, experts, derive_seed(own, name), arena);
    };
    const Tensor gate = tensor("gate", kBlockHidden, kBlockWidth);
    const Tensor up = tensor("up", kBlockHidden, kBlockWidth);
    const Tensor down = tensor("down", kBlockWidth, kBlockHidden);
    graph.add_layer({gate, up, down});
    return ExpertWeights{bind_plain(gate), bind_plain(up), bind_plain(down)};
  };
  // The graph is made for the first layer, and then pointed at the second.
  add_layer(derive_seed(seed, "first"));
  const ExpertWeights weights = add_layer(seed);
  for (const int64_t tokens : {1, 6, 96}) {
    const Routing routing = uniform_routing(experts, used, tokens, seed);
    std::vector<float> input(tokens * kBlockHidden);
    fill_gaussian(input, derive_seed(seed, "input"));
    std::vector<float> out(input.size(), kResidual);
    graph.run(1, routing, input.data(), out.data());

    ThreadPool pool({sched_getcpu()});
    Multiplier multiplier(pool);
    std::vector<float> expected(input.size());
    ExpertBlock(multiplier).run(weights, routing, input.data(), expected.data());
    for (int64_t t = 0; t < tokens; ++t) {
      const double error = relative_error(&expected[t * kBlockHidden], &out[t * kBlockHidden]);
      if (error <= kBlockTolerance) continue;
      return fmt::format("a block of {} experts on {} tokens: token {} is off by {:.1f}%", experts,
                         tokens, t, 100 * error);
    }
  }
  return {};
}

// Proofs run side by side, and an idle thread of LLVM's OpenMP would spin for 200 ms.
std::unique_ptr<shim::Library> load_for_a_proof(const GgmlBuild& build) {
  setenv("KMP_BLOCKTIME", "1", 1);
  return load_ggml_library(build.module);
}

class BuildCheck {
 public:
  BuildCheck(const GgmlBuild& build, const Format& format, bool repack, uint64_t seed, Proof& proof,
             const Announce& announce)
      : library_(load_for_a_proof(build)),
        format_(format),
        parity_(format, build.types.at(&format).activations, seed,
                build.has_row_scales(format, repack)),
        traced_(format, build.types.at(&format).activations, kSameDataSeed),
        proof_(proof),
        announce_(announce) {}

  void check_dot(bool has_tile) {
    const auto multiply = [&](const FloatOperands& operands) {
      const auto results = DotProduct(*library_, operands.weights, operands.input, arena_).run(0);
      return std::vector(results.begin(), results.end());
    };
    check_decoder();
    if (!passes(kDotRoute, 1, multiply)) return;
    trace_paths([&](ParityCase shape) {
      if (shape.tokens == 1) shape = kTracedDot;
      if (shape.tokens > 1 && !has_tile) shape = kTracedPair;
      announce_("vec_dot on " + shape.describe());
      const FloatOperands operands = traced_.make(shape);
      DotProduct product(*library_, operands.weights, operands.input, arena_);
      return trace_library_call(shape, [&] { product.run(0); });
    });
  }

  void check_graphs(GraphRoutes routes, uint64_t seed) {
    const bool repack = routes.repack;
    const auto multiply = [&](const FloatOperands& operands) {
      std::vector<float> results(operands.routing.ids.size() * operands.weights.rows);
      LayerGraph graph(*library_, threads_for(operands.weights.k), repack, arena_);
      graph.add_layer({operands.weights});
      graph.run(0, operands.routing, operands.input.data(), results.data());
      return results;
    };
    if (!passes("MUL_MAT", 1, multiply)) return;
    if (routes.experts && !passes("MUL_MAT_ID", kCheckedExperts, multiply)) return;
    announce_("the expert block");
    for (const auto [experts, used] : {std::array<int64_t, 2>{1, 1}, {4, 3}}) {
      if (experts > 1 && !routes.experts) continue;
      std::string fault =
          check_expert_block({*library_, 2, repack, arena_}, format_, experts, used, seed, arena_);
      if (fault.empty()) continue;
      proof_.failure = Failure::kWrongValue;
      proof_.reason = std::move(fault);
      return;
    }
    trace_paths([&](const ParityCase& shape) {
      TracedCall dense = trace_graph(shape, 1, repack);
      if (!routes.experts) return dense;
      ParityCase routed = kSmallTracedTile;
      routed.tokens = std::min(shape.tokens, routed.tokens);
      TracedCall experts = trace_graph(routed, 2, repack);
      if (!experts.refusal.empty()) return experts;
      dense.path.fingerprint = hash_of(dense.path.fingerprint + experts.path.fingerprint);
      return dense;
    });
  }

 private:
  [[nodiscard]] int64_t shortest_row() const { return std::max(format_.block_elements, 32); }

  // Only one row length gets two, since spinning threads are slow on a busy machine.
  [[nodiscard]] int threads_for(int64_t k) const { return k == 9 * shortest_row() ? 2 : 1; }

  // The oracle is ours, or the first build's that has the format.
  void check_decoder() {
    const shim::Library::Decoder own = library_->decoder(format_.gguf_type);
    if (own == nullptr) return;  // F32 has none
    for (const DataKind data : kFloatDataKinds) {
      const ParityCase shape{data, 19, kSampleLength, 1};
      announce_("its decoder on " + shape.describe());
      const FloatOperands operands = parity_.make(shape);
      for (const Row& row : operands.quantized.weights.distinct) {
        const std::vector<float> expected = decoded(format_, row);
        std::vector<float> values(expected.size());
        own(row.data(), values.data(), shape.k);
        const float limit = 1e-5F * largest_magnitude(expected.data(), kSampleLength);
        const auto [value, other] = std::ranges::mismatch(
            values, expected, [&](float a, float b) { return std::fabs(a - b) <= limit; });
        if (value == values.end()) continue;
        throw ProofFailure(Failure::kWrongValue,
                           fmt::format("its decoder gives {:.7g} for weight {} of a row, and the "
                                       "reference decoder {:.7g}",
                                       *value, value - values.begin(), *other));
      }
    }
  }

  bool passes(const std::string& route, int64_t experts,
              const std::function<std::vector<float>(const FloatOperands&)>& multiply) {
    const int64_t block = shortest_row();
    for (const DataKind data : kFloatDataKinds) {
      for (const int64_t k : {kUsualK, 3 * block, block, 9 * block}) {
        std::string name = route;
        if (route != kDotRoute && threads_for(k) > 1) {
          name += " with 2 threads";
        } else if (k != kUsualK) {
          name += fmt::format(", which is right at K = {},", kUsualK);
        }
        for (const auto [rows, tokens] : kRowsAndTokens) {
          const ParityCase shape{data, rows, k, tokens};
          announce_(name + " on " + shape.describe());
          arena_.reset();
          const FloatOperands operands = parity_.make(shape, experts);
          if (!parity_.check(name, shape, operands, multiply(operands), proof_)) return false;
        }
      }
    }
    return true;
  }

  void trace_paths(const std::function<TracedCall(const ParityCase&)>& trace) {
    const TracedCall token = trace(kTracedToken);
    proof_.trace = {
        .traced = token.refusal.empty(), .reason = token.refusal, .one_token = token.path};
    if (!proof_.trace.traced) return;
    const bool slow = token.path.instructions_per_32_weights > kSlowInstructionsPer32;
    const TracedCall tile = trace(slow ? kSmallTracedTile : kTracedTile);
    proof_.trace = {.traced = tile.refusal.empty(),
                    .reason = tile.refusal,
                    .one_token = token.path,
                    .tile = tile.path};
  }

  TracedCall trace_graph(const ParityCase& shape, int64_t experts, bool repack) {
    announce_((experts > 1 ? "MUL_MAT_ID on " : "MUL_MAT on ") + shape.describe());
    const FloatOperands operands = traced_.make(shape, experts);
    std::vector<float> results(operands.routing.ids.size() * shape.rows);
    LayerGraph graph(*library_, 1, repack, arena_);
    graph.add_layer({operands.weights});
    return trace_library_call(
        shape, [&] { graph.run(0, operands.routing, operands.input.data(), results.data()); });
  }

  TracedCall trace_library_call(const ParityCase& shape, const std::function<void()>& call) {
    return trace_call(code_around(library_->code()), shape, announce_, call);
  }

  std::unique_ptr<shim::Library> library_;
  const Format& format_;
  FloatParity parity_;
  FloatParity traced_;  // so that fingerprints can be compared
  Proof& proof_;
  const Announce& announce_;
  Arena arena_;
};

}  // namespace

Checks dot_checks(const GgmlBuild& build, const Format& format, uint64_t seed) {
  return [&build, &format, seed](Proof& proof, const Announce& announce) {
    BuildCheck(build, format, false, seed, proof, announce).check_dot(build.tree.ik);
  };
}

Checks graph_checks(const GgmlBuild& build, const Format& format, GraphRoutes routes,
                    uint64_t seed) {
  return [&build, &format, routes, seed](Proof& proof, const Announce& announce) {
    BuildCheck(build, format, routes.repack, seed, proof, announce).check_graphs(routes, seed);
  };
}

}  // namespace tb
