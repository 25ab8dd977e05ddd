// Tiers: simd
//
// Q8_K and Q8_KS activations: one quantizer, applied to every 256 values or to every 32.
#include <tierbench/kernel.h>

#include "activations/codes.h"
#include "formats/q8_ks.h"
#include "tiers/group_dot.h"

namespace tb::activations::q8_k_blocks {

using namespace simd;

template <int Count>
TB_INLINE float find_peak(const float* values) {
  auto highs = load<F32<32>>(values);
  auto lows = highs;
  for (int i = 8; i < Count; i += 8) {
    highs = max(highs, load<F32<32>>(values + i));
    lows = min(lows, load<F32<32>>(values + i));
  }
  const float highest = largest(highs);
  const float lowest = reduce(lows, [](auto a, auto b) { return min(a, b); });
  // When both signs reach the largest magnitude, the first to do so is the peak.
  if (highest == -lowest) return peak(values, Count);
  // The sign is a coin toss, so it is copied rather than branched on.
  return std::copysign(std::max(highest, -lowest), highest + lowest);
}

template <int Count>
TB_INLINE float quantize_codes(const float* values, int8_t* codes) {
  const float top = find_peak<Count>(values);
  const float factor = top == 0 ? 0 : -127 / top;
  for (int first = 0; first < Count; first += 32) {
    store_32_codes(codes + first, [&](int64_t i) {
      return simd::round_even(load<F32<32>>(values + first + 8 * i) * factor);
    });
  }
  return inverse_or_zero(factor);
}

TB_INLINE void fill_span_sums(const int8_t* codes, q8_k::Sum* sums) {
  store(sums, sums_of_16([&](int64_t r) {
          return dot_unsigned(ChunkSums{}, splat<U8<kRegisterBytes>>(1),
                              load<I8<kRegisterBytes>>(codes + r * kRegisterBytes));
        }));
}

void quantize_q8_k(const float* values, void* row, int64_t k) {
  auto* block = static_cast<q8_k::Block*>(row);
  for (int64_t i = 0; i < k; i += kSpan, ++block) {
    block->scale = quantize_codes<kSpan>(values + i, block->codes);
    fill_span_sums(block->codes, block->sums);
  }
}

void quantize_q8_ks(const float* values, void* row, int64_t k) {
  const q8_ks::WritableRow planes(row, k);
  q8_ks::Scale* scale = planes.scales;
  for (int64_t i = 0; i < k; i += q8_ks::kScaleGroup, ++scale) {
    scale->value = quantize_codes<q8_ks::kScaleGroup>(values + i, planes.codes + i);
  }
  for (int64_t i = 0; i < k; i += kSpan)
    fill_span_sums(planes.codes + i, planes.sums + i / q8_k::kSumGroup);
}

constexpr tb_quantizer kPer256 = {q8_k::Block::kName, quantize_q8_k};
constexpr tb_quantizer kPer32 = {q8_ks::Block::kName, quantize_q8_ks};
TB_REGISTER_QUANTIZER(kPer256);
TB_REGISTER_QUANTIZER(kPer32);

}  // namespace tb::activations::q8_k_blocks
