// Tiers: simd
//
// Q8_0 activations, with a scale for every 32 values or one shared by every 128.
#include "formats/q8_0.h"

#include <tierbench/kernel.h>

#include "activations/codes.h"
#include "formats/q8_0_g128.h"

namespace tb::activations::q8_0_blocks {

using namespace simd;

template <int kSharingBlocks>
void quantize_row(const float* values, void* row, int64_t k) {
  auto* block = static_cast<q8_0::Block*>(row);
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
    }
  }
}

constexpr tb_quantizer kPer32 = {q8_0::Block::kName, quantize_row<1>};
constexpr tb_quantizer kPer128 = {q8_0_g128::Block::kName, quantize_row<4>};
TB_REGISTER_QUANTIZER(kPer32);
TB_REGISTER_QUANTIZER(kPer128);

}  // namespace tb::activations::q8_0_blocks
