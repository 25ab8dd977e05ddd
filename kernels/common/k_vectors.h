// The parts of K-quant weights and of Q8_K and Q8_KS activations, as vectors.
#pragma once

#include <tierbench/kernel.h>

#include "formats/k_quant.h"
#include "formats/q8_k.h"
#include "formats/q8_ks.h"
#include "tiers/group_dot.h"

namespace tb::simd {

inline constexpr uint32_t kAcceptsMinus128 =
    TB_ACCEPTS_ACTIVATION_MINUS_128 | TB_ACCEPTS_WEIGHT_MINUS_128;

// One chunk's `Width`-bit fields, moved to bit `at`, from bytes whose fields belong to elements
// `Stride` apart. The other bits are left for the caller to mask.
template <int Width, int Stride>
TB_INLINE U8<kWidth> shifted_fields(const uint8_t* bytes, int chunk, int at) {
  constexpr int kPerByte = 8 / Width;
  const int first = chunk * kWidth;
  bytes += Stride * (first / (Stride * kPerByte)) + first % Stride;
  const int shift = Width * (first / Stride % kPerByte) - at;
  if constexpr (kWidth <= Stride) {
    const auto words = load<Vec<ShiftUnit, kWidth>>(bytes);
    return as<uint8_t>(shift >= 0 ? words >> shift : words << -shift);
  } else {
    // The chunk's halves are successive fields of the same bytes.
    const auto words = repeat<kWidth>(load<U32<Stride>>(bytes));
    const auto later = generate<U32<kWidth>>([](int i) { return 4 * i / Stride * Width; });
    const auto distance = later + static_cast<uint32_t>(shift);
    return as<uint8_t>(shift >= 0 ? words >> distance : words << -distance);
  }
}

template <int Width, int Stride>
TB_INLINE U8<kWidth> fields(const uint8_t* bytes, int chunk, int at = 0) {
  const U8<kWidth> shifted = shifted_fields<Width, Stride>(bytes, chunk, at);
  // A shift of bytes leaves nothing above their last field.
  const bool is_last = (chunk * kWidth / Stride + 1) * Width % 8 == 0;
  if (sizeof(ShiftUnit) == 1 && is_last && at == 0) return shifted;
  return shifted & static_cast<uint8_t>(((1 << Width) - 1) << at);
}

// The eight group scales of Q4_K or Q5_K, then the eight offsets.
TB_INLINE I8<16> scales_and_offsets(const k_quant::AffineHeader& header) {
  const auto words = load<U32<16>>(&header);
  const U32<16> low_bits = U32<16>{words[1], words[3], words[2], words[3]} >> U32<16>{0, 0, 0, 4};
  const U32<16> high_bits = U32<16>{words[1], words[1], words[2], words[2]} >> 2;
  return as<int8_t>((low_bits & U32<16>{0x3f3f3f3f, 0x0f0f0f0f, 0x3f3f3f3f, 0x0f0f0f0f}) |
                    (high_bits & U32<16>{0, 0x30303030, 0, 0x30303030}));
}

// Each offset twice, to meet its group's two stored sums.
TB_INLINE I16<32> offset_words(I8<16> scales_and_offsets) {
  return widen_bytes<I16<32>>(scales_and_offsets, [](int i) { return 8 + i / 2; });
}

TB_INLINE I16<32> scale_words(I8<16> scales, int exponent = 0) {
  return widen_bytes<I16<32>>(scales, [](int i) { return i; }, exponent);
}

// One token's activations in span `index` of its row.
template <class Activations>
struct Span {
  TB_INLINE Span(const void* row, int64_t k, int64_t index) {
    if constexpr (std::is_same_v<Activations, q8_k::Block>) {
      const q8_k::Block& block = static_cast<const q8_k::Block*>(row)[index];
      planes.scales = reinterpret_cast<const q8_ks::Scale*>(&block);
      planes.codes = block.codes;
      planes.sums = block.sums;
    } else {
      planes = {row, k};
      planes.scales += index * (kSpan / kScaleGroup);
      planes.codes += index * kSpan;
      planes.sums += index * (kSpan / q8_k::kSumGroup);
    }
  }

  static constexpr int kScaleGroup =
      std::is_same_v<Activations, q8_k::Block> ? kSpan : q8_ks::kScaleGroup;

  template <int N = kWidth>
  [[nodiscard]] TB_INLINE I8<N> codes(int64_t part) const {
    return load<I8<N>>(planes.codes + part * N);
  }
  [[nodiscard]] TB_INLINE I16<32> sums() const { return load<I16<32>>(planes.sums); }
  [[nodiscard]] TB_INLINE float scale(int element = 0) const {
    return planes.scales[element / kScaleGroup].value;
  }
  // The scale of each 32 elements.
  [[nodiscard]] TB_INLINE F32<32> scales() const {
    return kScaleGroup == kSpan ? splat<F32<32>>(scale()) : load<F32<32>>(planes.scales);
  }

  q8_ks::Row planes;
};

}  // namespace tb::simd
