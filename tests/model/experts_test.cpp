#include "model/experts.h"

#include <atomic>
#include <cmath>

#include "model/model_fixtures.h"
#include "model/synthetic.h"
#include "model/weight_store.h"
#include "support/sizes.h"
#include "variants/registry.h"

namespace tb::test {
namespace {

constexpr int64_t kHidden = 96;
constexpr int64_t kWidth = 160;

std::vector<float> dequantized_row(const Format& format, const void* row, int64_t k) {
  std::vector<float> values(k);
  format.dequantize(row, values.data(), k);
  return values;
}

// A Q8_0 kernel that uses every optional part of the interface, and checks what it is promised.
struct StrictKernel {
  static constexpr int kRowGranule = 24;
  static constexpr int kTokenGranule = 3;
  static inline std::atomic<int64_t> prepared_tokens = 0;
  static inline std::atomic<int64_t> packed_matrices = 0;

  static const Format& format() { return *find_format("q8_0"); }
  static size_t float_bytes(int64_t rows, int64_t k) { return rows * k * sizeof(float) + 4; }
  static void expect_aligned(const void* p) { EXPECT_EQ(reinterpret_cast<uintptr_t>(p) % 64, 0); }

  static void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
    expect_aligned(packed);
    format().dequantize(plain, static_cast<float*>(packed), rows * k);
    ++packed_matrices;
  }

  static void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
    expect_aligned(prepared);
    EXPECT_EQ(begin % kTokenGranule, 0);
    EXPECT_TRUE(end % kTokenGranule == 0 || end == tokens.count);
    for (int64_t t = begin; t < end; ++t) {
      format().dequantize(tokens.quantized[t], static_cast<float*>(prepared) + t * k, k);
    }
    prepared_tokens += end - begin;
  }

  static void multiply(const tb_product* p) {
    expect_aligned(p->scratch);
    EXPECT_EQ(p->row_begin % kRowGranule, 0);
    EXPECT_TRUE(p->row_end % kRowGranule == 0 || p->row_end == p->rows);
    std::memcpy(p->scratch, p->prepared, float_bytes(p->tokens.count, p->k));
    for (int64_t t = 0; t < p->tokens.count; ++t) {
      const float* x = static_cast<const float*>(p->scratch) + t * p->k;
      EXPECT_EQ(x[0], dequantized_row(format(), p->tokens.quantized[t], p->k)[0]);
      for (int64_t r = p->row_begin; r < p->row_end; ++r) {
        p->out[t * p->out_stride + r] =
            dot(static_cast<const float*>(p->weights) + r * p->k, x, p->k);
      }
    }
  }

  static float dot(const float* a, const float* b, int64_t k) {
    double sum = 0;
    for (int64_t i = 0; i < k; ++i) sum += static_cast<double>(a[i]) * b[i];
    return static_cast<float>(sum);
  }

  static Variant variant() {
    static const tb_kernel kernel = {.packed_bytes = float_bytes,
                                     .pack = pack,
                                     .prepared_bytes = float_bytes,
                                     .prepare = prepare,
                                     .scratch_bytes = float_bytes,
                                     .multiply = multiply,
                                     .row_granule = kRowGranule,
                                     .token_granule = kTokenGranule};
    return {.format = &format(), .activations = &format(), .layout = "floats", .kernel = &kernel};
  }
};

class Experts : public testing::Test {
 protected:
  Tensor make(int64_t k, int64_t rows, int64_t count) {
    Tensor tensor = {"", &StrictKernel::format(), k, rows, count};
    std::byte* data = arena_.allocate(tensor.bytes());
    fill_synthetic(*tensor.format, k, rows * count, ++seed_, data);
    tensor.data = data;
    return tensor;
  }

  // One expert's matrix times one token, the slow way.
  static std::vector<float> times(const Tensor& tensor, int64_t expert, std::vector<float> x,
                                  bool quantized) {
    if (quantized) {
      std::vector<std::byte> row(tensor.format->row_bytes(tensor.k));
      tensor.format->quantize(x.data(), row.data(), tensor.k);
      x = dequantized_row(*tensor.format, row.data(), tensor.k);
    }
    std::vector<float> y(tensor.rows);
    for (int64_t r = 0; r < tensor.rows; ++r) {
      const auto w =
          dequantized_row(*tensor.format, tensor.row(expert * tensor.rows + r), tensor.k);
      y[r] = StrictKernel::dot(w.data(), x.data(), tensor.k);
    }
    return y;
  }

  // Gate and down run on the strict kernel, and up either on that or on plain code.
  void expect_the_definition(const Routing& routing, bool up_has_kernel) {
    const Tensor gate = make(kHidden, kWidth, routing.experts);
    const Tensor up = make(kHidden, kWidth, routing.experts);
    const Tensor down = make(kWidth, kHidden, routing.experts);
    const std::vector<float> input = gaussian(routing.tokens() * kHidden, 1);
    std::vector<float> expected(input.size(), 1);
    for (int64_t choice = 0; choice < std::ssize(routing.ids); ++choice) {
      const int64_t offset = choice / routing.used * kHidden;
      const std::vector<float> x(input.begin() + offset, input.begin() + offset + kHidden);
      const std::vector<float> g = times(gate, routing.ids[choice], x, true);
      std::vector<float> h = times(up, routing.ids[choice], x, up_has_kernel);
      for (int64_t i = 0; i < kWidth; ++i) h[i] *= g[i] / (1 + std::exp(-g[i]));
      const std::vector<float> y = times(down, routing.ids[choice], h, true);
      for (int64_t i = 0; i < kHidden; ++i) expected[offset + i] += routing.weights[choice] * y[i];
    }

    const ExpertWeights weights = {bind(gate), up_has_kernel ? bind(up) : bind_plain(up),
                                   bind(down)};
    for (const Grouping grouping : {Grouping::kByExpert, Grouping::kTokenByToken}) {
      std::vector<float> out(input.size(), 1);
      block_.run(weights, routing, input.data(), out.data(), grouping);
      // The last bit of an activation can tip one of down's codes, which is worth about this.
      EXPECT_LT(largest_gap(out, expected), 1e-2) << routing.tokens() << " tokens";
    }
  }

  Matrix bind(const Tensor& tensor) { return store_.bind(tensor, StrictKernel::variant()); }

  uint64_t seed_ = 0;
  Arena arena_;
  WeightStore store_{arena_};
  ThreadPool pool_{some_cpus()};
  Multiplier multiplier_{pool_};
  ExpertBlock block_{multiplier_};
};

TEST_F(Experts, MatchTheDefinition) {
  for (const int64_t tokens : {1, 2, 23}) {
    expect_the_definition(uniform_routing(1, 1, tokens, 1), true);
    expect_the_definition(uniform_routing(2, 1, tokens, 1), true);
    expect_the_definition(zipf_routing(20, 3, tokens, 1.2, 1), true);
    expect_the_definition(zipf_routing(20, 3, tokens, 1.2, 1), false);
  }
}

TEST_F(Experts, DenseProductsShareOnePreparation) {
  const Tensor tensors[] = {make(kHidden, 1301, 1), make(kHidden, 5, 1)};
  const Matrix matrices[] = {bind(tensors[0]), bind(tensors[1])};
  const int64_t tokens = 10;
  const std::vector<float> input = gaussian(tokens * kHidden, 2);
  std::vector<float> outs[] = {std::vector<float>(tokens * 1301), std::vector<float>(tokens * 5)};
  const Product products[] = {{&matrices[0], outs[0].data()}, {&matrices[1], outs[1].data()}};
  StrictKernel::prepared_tokens = 0;
  multiplier_.multiply(input.data(), tokens, products);

  EXPECT_EQ(StrictKernel::prepared_tokens, tokens);
  EXPECT_GT(multiplier_.profile().products.at(0).prepare, 0);
  for (int i = 0; i < 2; ++i) {
    std::vector<float> expected;
    for (auto x = input.begin(); x != input.end(); x += kHidden) {
      const std::vector<float> y = times(tensors[i], 0, {x, x + kHidden}, true);
      expected.insert(expected.end(), y.begin(), y.end());
    }
    EXPECT_EQ(outs[i], expected);
  }
}

TEST_F(Experts, WeightsAreSharedWithinALayoutAndCopy) {
  const Tensor tensor = make(kHidden, 7, 3);
  const Variant plain = resolve_variant({.kernel = "ref"}, *tensor.format);
  EXPECT_EQ(store_.bind(tensor, plain).data, tensor.data);
  const Matrix copy = store_.bind(tensor, plain, 1);
  EXPECT_NE(copy.data, tensor.data);
  EXPECT_EQ(std::memcmp(copy.data, tensor.data, tensor.bytes()), 0);

  StrictKernel::packed_matrices = 0;
  const Matrix packed = bind(tensor);
  EXPECT_EQ(bind(tensor).data, packed.data);
  EXPECT_EQ(StrictKernel::packed_matrices, 3);
  EXPECT_NE(store_.bind(tensor, StrictKernel::variant(), 1).data, packed.data);
  EXPECT_EQ(packed.bytes(),
            3 * sizes::round_up(packed.kernel->packed_bytes(tensor.rows, tensor.k), sizes::kLine));
}

}  // namespace
}  // namespace tb::test
