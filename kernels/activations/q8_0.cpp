// Tiers: simd
//
// Q8_0 activations, with a scale for every 32 values or one shared by every 128, and Q8_1.
#include "formats/q8_0.h"

#include <tierbench/kernel.h>

#include "activations/codes.h"
#include "formats/q8_0_g128.h"
#include "formats/q8_1.h"

namespace tb::activations::q8_0_blocks {

using namespace simd;

template <class Block, int kSharingBlocks = 1>
void quantize_row(const float* values, void* row, int64_t k) {
  auto* block = static_cast<Block*>(row);
  for (const float* const end = values + k; values != end;) {
    F32<32> magnitudes = magnitudes_of_32(values);
    for (int b = 1; b < kSharingBlocks; ++b) {
      magnitudes = max(magnitudes, magnitudes_of_32(values + 32 * b));
    }
    const float scale = largest(magnitudes) / 127;
    const float inverse = inverse_or_zero(scale);
    for (int b = 0; b < kSharingBlocks; ++b, ++block, values += 32) {
      block->scale = to_half(scale);
      store_32_codes(block->codes, [&](int i) {
        return simd::round_away(load<F32<32>>(values + 8 * i) * inverse);
      });
      if constexpr (requires { block->sum; }) {
        const auto fours = dot_unsigned(I32<32>{}, splat<U8<32>>(1), load<I8<32>>(block->codes));
        block->sum = to_half(static_cast<float>(sum(fours)) * scale);
      }
    }
  }
}

constexpr tb_quantizer kPer32 = {q8_0::Block::kName, quantize_row<q8_0::Block>};
constexpr tb_quantizer kPer128 = {q8_0_g128::Block::kName, quantize_row<q8_0::Block, 4>};
constexpr tb_quantizer kWithSums = {q8_1::Block::kName, quantize_row<q8_1::Block>};
TB_REGISTER_QUANTIZER(kPer32);
TB_REGISTER_QUANTIZER(kPer128);
TB_REGISTER_QUANTIZER(kWithSums);

}  // namespace tb::activations::q8_0_blocks
