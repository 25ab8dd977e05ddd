#include "ggml/build_proof.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "ggml/block_parity.h"
#include "ggml/float_parity.h"
#include "ggml/products.h"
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

// A step costs microseconds, so traced calls are small.
constexpr ParityCase kTracedToken{DataKind::kQuantized, 16, 1024, 1};
constexpr ParityCase kTracedTile{DataKind::kQuantized, 16, 512, 64};
constexpr ParityCase kSmallTracedTile{DataKind::kQuantized, 16, 256, 5};
constexpr double kSlowInstructionsPer32 = 40;
constexpr uint64_t kSameDataSeed = 1;

class BuildCheck {
 public:
  BuildCheck(const GgmlBuild& build, const Format& format, uint64_t seed, Proof& proof,
             const Announce& announce)
      : library_(load_ggml_library(build.module)),
        format_(format),
        parity_(format, seed),
        proof_(proof),
        announce_(announce) {}

  void check_dot(bool has_tile) {
    check_cases("vec_dot", 1, [&](const FloatOperands& operands) {
      return copy_of(DotProduct(*library_, operands.weights, operands.input, arena_).run(0));
    });
    if (!record_parity()) return;
    trace_paths([&](const ParityCase& shape) {
      if (shape.tokens > 1 && !has_tile) return TracedCall{proof_.trace.one_token};
      announce_("vec_dot on " + shape.describe());
      const FloatOperands operands = traced_.make(shape);
      DotProduct product(*library_, operands.weights, operands.input, arena_);
      return trace_library_call(shape, [&] { product.run(0); });
    });
  }

  void check_graphs(bool repack, uint64_t seed) {
    const auto multiply = [&](const FloatOperands& operands) {
      // One length serves for dividing the work: spinning threads crawl on a busy machine.
      const int threads = operands.weights.k == 9 * format_.block_elements ? 2 : 1;
      GraphProduct product(*library_, operands.weights, batch_of(operands, threads), repack,
                           arena_);
      return copy_of(product.run(operands.input.data(), operands.routing));
    };
    check_cases("MUL_MAT", 1, multiply);
    check_cases("MUL_MAT_ID", kCheckedExperts, multiply);
    if (!record_parity()) return;
    announce_("the expert block");
    if (std::string fault = check_expert_blocks(*library_, format_, repack, seed); !fault.empty()) {
      proof_.failure = Failure::kWrongValue;
      proof_.reason = std::move(fault);
      return;
    }
    trace_paths([&](const ParityCase& shape) {
      TracedCall dense = trace_graph(shape, 1, repack);
      ParityCase routed = kSmallTracedTile;
      routed.tokens = std::min(shape.tokens, routed.tokens);
      TracedCall experts = trace_graph(routed, 2, repack);
      if (!experts.refusal.empty()) return experts;
      dense.path.fingerprint = hash_of(dense.path.fingerprint + experts.path.fingerprint);
      return dense;
    });
  }

 private:
  static std::vector<float> copy_of(std::span<const float> results) {
    return {results.begin(), results.end()};
  }

  static shim::Batch batch_of(const FloatOperands& operands, int threads) {
    return {operands.routing.tokens(), operands.routing.used, threads};
  }

  void check_cases(const std::string& route, int64_t experts,
                   const FloatParity::Multiply& multiply) {
    const int64_t block = format_.block_elements;
    for (const DataKind data : kFloatDataKinds) {
      for (const int64_t k : {block, 3 * block, 9 * block, int64_t{4096}}) {
        for (const auto [rows, tokens] : kRowsAndTokens) {
          if (!parity_.wrong().empty()) return;
          const ParityCase shape{data, rows, k, tokens};
          announce_(route + " on " + shape.describe());
          arena_.reset();
          parity_.check(route, shape, experts, multiply);
        }
      }
    }
  }

  // Whether it has passed.
  bool record_parity() {
    proof_.parity = parity_.parity();
    const bool passed = parity_.wrong().empty();
    if (!passed) proof_.failure = Failure::kWrongValue;
    proof_.reason = passed ? parity_.requantized() : parity_.wrong();
    proof_.requantizes = passed && !proof_.reason.empty();
    return passed;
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
    GraphProduct product(*library_, operands.weights, batch_of(operands, 1), repack, arena_);
    return trace_library_call(shape, [&] { product.run(operands.input.data(), operands.routing); });
  }

  TracedCall trace_library_call(const ParityCase& shape, const std::function<void()>& call) {
    return trace_call(code_around(library_->code()), shape, announce_, call);
  }

  std::unique_ptr<shim::Library> library_;
  const Format& format_;
  FloatParity parity_;
  FloatParity traced_{format_, kSameDataSeed};  // so that fingerprints can be compared
  Proof& proof_;
  const Announce& announce_;
  Arena arena_;
};

}  // namespace

Checks dot_checks(const GgmlBuild& build, const Format& format, uint64_t seed) {
  return [&build, &format, seed](Proof& proof, const Announce& announce) {
    BuildCheck(build, format, seed, proof, announce).check_dot(build.tree.ik);
  };
}

Checks graph_checks(const GgmlBuild& build, const Format& format, bool repack, uint64_t seed) {
  return [&build, &format, repack, seed](Proof& proof, const Announce& announce) {
    BuildCheck(build, format, seed, proof, announce).check_graphs(repack, seed);
  };
}

}  // namespace tb
