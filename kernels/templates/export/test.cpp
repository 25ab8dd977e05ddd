// Checks each kernel against the reference decoders and a float64 sum. `multiply` also shows how a
// kernel is called.
#include <tierbench/kernel.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <string_view>
#include <type_traits>
#include <vector>

#include "reference.h"

namespace {

using Bytes = std::vector<unsigned char>;

// Of the sum of the products' magnitudes. One wrong product among a row's is far above it.
constexpr double kTolerance = 2e-5;
constexpr int64_t kLength = 768;

// Packed weights, prepared activations and scratch start on a 64-byte boundary.
auto aligned(size_t bytes) {
  return std::unique_ptr<void, void (*)(void*)>(std::aligned_alloc(64, bytes / 64 * 64 + 64),
                                                std::free);
}

// Returns a row of results for each token.
std::vector<float> multiply(const tb_kernel& kernel, const Bytes& plain, int64_t rows,
                            const std::vector<const void*>& quantized) {
  const tb_tokens tokens{static_cast<int64_t>(quantized.size()), quantized.data()};
  std::vector<float> out(tokens.count * rows, NAN);

  // Once, when the weights are loaded.
  const auto packed = aligned(kernel.pack ? kernel.packed_bytes(rows, kLength) : 0);
  if (kernel.pack) kernel.pack(plain.data(), rows, kLength, packed.get());

  // Once for each batch of tokens.
  const auto prepared = aligned(kernel.prepare ? kernel.prepared_bytes(tokens.count, kLength) : 0);
  if (kernel.prepare) kernel.prepare(tokens, kLength, 0, tokens.count, prepared.get());

  // Threads may share out the rows, in multiples of row_granule. Each has its own scratch.
  const auto scratch =
      aligned(kernel.scratch_bytes ? kernel.scratch_bytes(tokens.count, kLength) : 0);
  const tb_product product{.weights = kernel.pack ? packed.get() : plain.data(),
                           .rows = rows,
                           .k = kLength,
                           .row_begin = 0,
                           .row_end = rows,
                           .tokens = tokens,
                           .prepared = kernel.prepare ? prepared.get() : nullptr,
                           .out = out.data(),
                           .out_stride = rows,
                           .scratch = kernel.scratch_bytes ? scratch.get() : nullptr};
  kernel.multiply(&product);
  return out;
}

// Any bytes are a valid block if they decode to moderate values. No quantizer gives the code -128.
template <class Block>
Bytes random_weights(int64_t rows, std::initializer_list<int> half_offsets, std::mt19937& random) {
  const auto is_moderate = [](float x) {
    return x == 0 || (std::fabs(x) > 1e-6F && std::fabs(x) < 1e4F);
  };
  Bytes plain(rows * kLength / Block::kElements * sizeof(Block));
  for (size_t block = 0; block < plain.size(); block += sizeof(Block)) {
    float values[Block::kElements];
    do {
      for (size_t i = 0; i < sizeof(Block); ++i) plain[block + i] = (random() % 255 + 129) % 256;
      for (const int offset : half_offsets) {
        const auto half = static_cast<uint16_t>(0x2000 + random() % 0x400);
        std::memcpy(&plain[block + offset], &half, sizeof half);
      }
      if constexpr (requires(Block& each) { make_canonical(each); })
        make_canonical(reinterpret_cast<Block&>(plain[block]));
      tb::dequantize_blocks<Block>(&plain[block], values, Block::kElements);
    } while (!std::ranges::all_of(values, is_moderate));
  }
  return plain;
}

// Fills `decoded` with what the quantized row stands for. Empty if the quantizer is wrong.
template <class Block>
Bytes random_token(const tb_quantizer& quantizer, float* decoded, std::mt19937& random) {
  std::vector<float> values(kLength);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  Bytes row(kLength / Block::kElements * sizeof(Block));
  Bytes expected = row;
  quantizer.quantize(values.data(), row.data(), kLength);
  if constexpr (std::is_same_v<Block, tb::q8_ks::Block>) {  // its rows are planes, not blocks
    tb::q8_ks::quantize_row(values.data(), expected.data(), kLength);
    tb::q8_ks::dequantize_row(row.data(), decoded, kLength);
  } else {
    tb::quantize_blocks<Block>(values.data(), expected.data(), kLength);
    tb::dequantize_blocks<Block>(row.data(), decoded, kLength);
  }
  return row == expected ? row : Bytes();
}

// Returns what is wrong; null if nothing is.
template <class Weights, class Activations>
const char* check_shape(const tb_kernel& kernel, const tb_quantizer& quantizer,
                        std::initializer_list<int> half_offsets, int64_t rows, int64_t tokens) {
  std::mt19937 random(rows * tokens);
  const Bytes plain = random_weights<Weights>(rows, half_offsets, random);
  std::vector<float> weights(rows * kLength);
  tb::dequantize_blocks<Weights>(plain.data(), weights.data(), rows * kLength);
  std::vector<float> inputs(tokens * kLength);
  std::vector<Bytes> quantized(tokens);
  std::vector<const void*> pointers(tokens);
  for (int64_t t = 0; t < tokens; ++t) {
    quantized[t] = random_token<Activations>(quantizer, &inputs[t * kLength], random);
    if (quantized[t].empty()) return "its quantizer differs from the reference";
    pointers[t] = quantized[t].data();
  }
  const std::vector<float> results = multiply(kernel, plain, rows, pointers);
  for (int64_t result = 0; result < tokens * rows; ++result) {
    double sum = 0;
    double magnitude = 0;
    for (int64_t i = 0; i < kLength; ++i) {
      const double product =
          double{weights[result % rows * kLength + i]} * inputs[result / rows * kLength + i];
      sum += product;
      magnitude += std::fabs(product);
    }
    if (std::fabs(results[result] - sum) <= kTolerance * magnitude) continue;
    // Q8_1 stores rounded sums, which a kernel may use.
    if constexpr (requires {
                    &Activations::sum;
                    &Weights::minimum;
                  }) {
      sum = reference_dot(reinterpret_cast<const Weights*>(plain.data()) +
                              result % rows * kLength / Weights::kElements,
                          static_cast<const Activations*>(pointers[result / rows]), kLength);
      if (std::fabs(results[result] - sum) <= kTolerance * magnitude) continue;
    }
    return "a result differs from the reference";
  }
  return nullptr;
}

template <class Weights, class Activations>
bool passes(std::string_view tier, std::string_view name, std::initializer_list<int> half_offsets) {
  const tb_module& module = *tierbench_module();
  if (tier != module.tier) return true;  // it is in another library
  const tb_kernel* kernel = nullptr;
  const tb_quantizer* quantizer = nullptr;
  for (size_t i = 0; i < module.kernel_count; ++i) {
    const tb_kernel* each = module.kernels[i];
    if (each->name == name && std::strcmp(each->weight_format, Weights::kName) == 0) kernel = each;
  }
  for (size_t i = 0; i < module.quantizer_count; ++i) {
    if (std::strcmp(module.quantizers[i]->format, Activations::kName) == 0)
      quantizer = module.quantizers[i];
  }
  const char* fault = kernel && quantizer ? nullptr : "the library lacks it";
  for (const int64_t rows : {1, 37, 256}) {
    for (const int64_t tokens : {1, 2, 7, 131}) {
      if (!fault)
        fault = check_shape<Weights, Activations>(*kernel, *quantizer, half_offsets, rows, tokens);
    }
  }
  std::printf("%s/%.*s@%s: %s\n", Weights::kName, static_cast<int>(name.size()), name.data(),
              module.tier, fault ? fault : "passed");
  return fault == nullptr;
}

}  // namespace

int main() {
  int failures = 0;
#define TB_TEST(weights, activations, tier, name, ...) \
  failures += !passes<tb::weights::Block, tb::activations::Block>(tier, name, {__VA_ARGS__});
  TB_EXPORTED_KERNELS(TB_TEST)
  return failures == 0 ? 0 : 1;
}
