// Q5_K and Q6_K add up in words where the activations allow. Parity's data lie far to either side
// of that bound, and these cross it step by step.
#include <array>
#include <cmath>

#include "formats/q5_k.h"
#include "formats/q6_k.h"
#include "machine/memory.h"
#include "model/model_fixtures.h"
#include "variants/registry.h"

namespace tb::test {
namespace {

// Of one block of weights by so many copies of one token.
std::vector<float> one_block_product(const Variant& variant, const void* block,
                                     const std::vector<float>& token, int64_t tokens) {
  const tb_kernel& kernel = *variant.kernel;
  std::vector<std::byte> quantized(variant.activations->row_bytes(256));
  variant.activations->quantize(token.data(), quantized.data(), 256);
  const std::vector<const void*> rows(tokens, quantized.data());
  const Buffer packed(kernel.packed_bytes(1, 256));
  const Buffer prepared(kernel.prepared_bytes(tokens, 256));
  const Buffer scratch(1 << 16);
  kernel.pack(block, 1, 256, packed.data());
  kernel.prepare({tokens, rows.data()}, 256, 0, tokens, prepared.data());
  std::vector<float> out(tokens);
  const tb_product product{
      packed.data(), 1, 256,           0, 1, {tokens, rows.data()}, prepared.data(),
      out.data(),    1, scratch.data()};
  kernel.multiply(&product);
  return out;
}

constexpr std::array<std::pair<int, float>, 6> kSignsOfGroups = {
    {{0, 1}, {1, 1}, {2, 1}, {3, -1}, {4, 1}, {7, 1}}};

void cross_the_bound(const char* format, const void* block) {
  std::vector<float> weights(256);
  find_format(format)->dequantize(block, weights.data(), 256);
  int kernels = 0;
  for (const Variant& variant : all_variants()) {
    if (variant.format->name != format || variant.name != "panel" || variant.kernel == nullptr)
      continue;
    ++kernels;
    // A group's activations add up to `total` or its negative. Another's 127 makes the scale 1.
    for (int total = -1100; total <= 1100; total += total == -1000 ? 2000 : 1) {
      std::vector<float> token(256);
      token[255] = 127;
      // The two words of a chain meet the bound together, on either side, and then each alone.
      for (int i = 0; i < std::abs(total); ++i) {
        for (const auto& [group, sign] : kSignsOfGroups)
          token[16 * group + i % 16] += total < 0 ? -sign : sign;
      }
      double expected = 0;
      for (int i = 0; i < 256; ++i) expected += double{weights[i]} * token[i];
      for (const int64_t tokens : {1, 6, 66}) {
        ASSERT_NEAR(one_block_product(variant, block, token, tokens).back(), expected,
                    1e-5 * std::fabs(expected))
            << variant.id << ", activations of " << total << ", " << tokens << " tokens";
      }
    }
  }
  EXPECT_GT(kernels, 0);
}

TEST(WordSums, AreExactAroundTheBoundOfQ5K) {
  q5_k::Block highest;
  std::memset(&highest, 0xff, sizeof highest);
  highest.header.scale = to_half(1);
  highest.header.offset_scale = to_half(0);
  cross_the_bound("q5_k", &highest);
}

TEST(WordSums, AreExactAroundTheBoundOfQ6K) {
  for (const int codes : {0x00, 0xff}) {
    q6_k::Block extreme;
    std::memset(&extreme, codes, sizeof extreme);
    std::ranges::fill(extreme.scales, 1);
    extreme.scale = to_half(1);
    cross_the_bound("q6_k", &extreme);
  }
}

}  // namespace
}  // namespace tb::test
