#include "ggml/block_parity.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ggml/products.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

constexpr int64_t kBlockHidden = 256;
constexpr int64_t kBlockWidth = 512;
// Of a token's result, in root mean squares. Quantizing activations twice costs 1% to 3%.
constexpr double kBlockTolerance = 0.06;

// Synthetic matrices, and their values.
class KnownMatrices {
 public:
  KnownMatrices(const Tensor& shape, uint64_t seed, Arena& arena)
      : tensor_(synthetic_tensor(*shape.format, shape.k, shape.rows, shape.count, seed, arena)),
        values_(tensor_.elements()) {
    tensor_.format->dequantize(tensor_.data, values_.data(), tensor_.elements());
  }

  [[nodiscard]] const Tensor& tensor() const { return tensor_; }

  [[nodiscard]] std::vector<double> times(int64_t expert, const std::vector<double>& input) const {
    std::vector<double> out(tensor_.rows);
    for (int64_t r = 0; r < tensor_.rows; ++r) {
      const float* row = &values_[(expert * tensor_.rows + r) * tensor_.k];
      out[r] = std::inner_product(input.begin(), input.end(), row, 0.0);
    }
    return out;
  }

 private:
  Tensor tensor_;
  std::vector<float> values_;
};

struct KnownBlock {
  KnownBlock(const Format& format, int64_t experts, uint64_t seed, Arena& arena)
      : gate({"", &format, kBlockHidden, kBlockWidth, experts}, derive_seed(seed, "gate"), arena),
        up({"", &format, kBlockHidden, kBlockWidth, experts}, derive_seed(seed, "up"), arena),
        down({"", &format, kBlockWidth, kBlockHidden, experts}, derive_seed(seed, "down"), arena) {}

  [[nodiscard]] std::vector<double> result(const Routing& routing, int64_t token,
                                           const float* inputs) const {
    const std::vector<double> input(inputs + token * kBlockHidden,
                                    inputs + (token + 1) * kBlockHidden);
    std::vector<double> sum(kBlockHidden);
    for (int64_t slot = token * routing.used; slot < (token + 1) * routing.used; ++slot) {
      const int32_t expert = routing.ids[slot];
      std::vector<double> gated = gate.times(expert, input);
      std::ranges::transform(gated, up.times(expert, input), gated.begin(),
                             [](double g, double u) { return g / (1 + std::exp(-g)) * u; });
      std::ranges::transform(sum, down.times(expert, gated), sum.begin(),
                             [&](double s, double d) { return s + routing.weights[slot] * d; });
    }
    return sum;
  }

  KnownMatrices gate, up, down;
};

// Every output starts at this value, which the block must add to.
constexpr float kResidual = 1;

double relative_error(const std::vector<double>& expected, const float* out) {
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    errors += std::pow(out[i] - kResidual - expected[i], 2);
    squares += expected[i] * expected[i];
  }
  return std::sqrt(errors / squares);
}

}  // namespace

std::string check_expert_blocks(shim::Library& library, const Format& format, bool repack,
                                uint64_t seed) {
  for (const auto [experts, used] : {std::array<int64_t, 2>{1, 1}, {4, 3}}) {
    Arena arena;
    GraphBlocks blocks(library, 2, repack, arena);
    // The graph is made for the first layer, and then pointed at the second.
    const KnownBlock first(format, experts, derive_seed(seed, "first"), arena);
    const KnownBlock block(format, experts, seed, arena);
    for (const KnownBlock* each : {&first, &block})
      blocks.add_layer(each->gate.tensor(), each->up.tensor(), each->down.tensor());
    for (const int64_t tokens : {1, 6, 96}) {
      const Routing routing = uniform_routing(experts, used, tokens, seed);
      std::vector<float> input(tokens * kBlockHidden);
      fill_gaussian(input, derive_seed(seed, "input"));
      std::vector<float> out(input.size(), kResidual);
      blocks.run(1, routing, input.data(), out.data());
      for (int64_t t = 0; t < tokens; ++t) {
        const double error =
            relative_error(block.result(routing, t, input.data()), &out[t * kBlockHidden]);
        if (error <= kBlockTolerance) continue;
        return fmt::format("a block of {} experts on {} tokens: token {} is off by {:.1f}%",
                           experts, tokens, t, 100 * error);
      }
    }
  }
  return {};
}

}  // namespace tb
