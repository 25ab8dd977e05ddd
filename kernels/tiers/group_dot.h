// Byte products of one chunk, plain or times the integer scale of each group of elements.
// The type of the codes chooses the instruction: U8 multiplies as unsigned, I8 as signed.
#pragma once

#include "tiers/group_sums.h"
#include "tiers/permute.h"

namespace tb::simd {

using ChunkSums = I32<kRegisterBytes>;

template <class Codes>
inline constexpr bool kSignedCodes = std::is_signed_v<Element<Codes>>;

template <class Codes>
inline constexpr const char* kDotInstructions =
    // NOLINTNEXTLINE(bugprone-branch-clone): on most tiers the two are the same
    kSignedCodes<Codes> ? TB_SIGNED_DOT_INSTRUCTIONS : TB_DOT_INSTRUCTIONS;

template <class Codes>
inline constexpr const char* kDotRoof = kSignedCodes<Codes> ? "signed_dot" : "unsigned_dot";

// Adds the products to one register, however many the operands take.
template <class Sums, class Codes, class Activations>
TB_INLINE Sums add_dot(Sums sums, Codes codes, Activations activations) {
  if constexpr (!Register<Codes>) {
    return add_dot(add_dot(sums, codes.low, activations.low), codes.high, activations.high);
  } else if constexpr (kSignedCodes<Codes>) {
    return dot_signed(sums, codes, activations);
  } else {
    return dot_unsigned(sums, codes, activations);
  }
}

// The vector whose element i is the signed byte index(i) of `bytes`, times 2^exponent.
template <class V, class Index>
TB_INLINE V widen_bytes(I8<16> bytes, Index index, int exponent = 0) {
  constexpr int kSize = sizeof(Element<V>);
  // Each byte goes to the top of its element. An index of 0x80 gives zero on x86 and Arm alike.
  const auto order = generate<U8<sizeof(V)>>(
      [&](int i) { return i % kSize == kSize - 1 ? index(i / kSize) : 0x80; });
  return as<Element<V>>(lookup(repeat<sizeof(V)>(bytes), order)) >> (8 * kSize - 8 - exponent);
}

// GroupScales<Group> holds a span's scales, one for each `Group` elements. Its add_scaled_dot takes
// codes of at most 127, or signed ones of at most 32 in magnitude.
#if defined(__aarch64__)
// Whether small signed codes multiply as cheaply as unsigned ones, and so need no bias.
inline constexpr bool kCheapSignedDot = true;
// The narrowest element that shifts, by a distance of its own if need be.
using ShiftUnit = uint8_t;

template <class Codes>
inline constexpr const char* kScaledDotInstructions = kDotInstructions<Codes>;

template <int Group>
class GroupScales {
 public:
  TB_INLINE explicit GroupScales(I8<16> bytes) {
#pragma GCC unroll 4
    for (int r = 0; r < kSpan / Group / 4; ++r) {
      scales_[r] = widen_bytes<I32<16>>(bytes, [&](int i) { return 4 * r + i; });
    }
  }

  template <class Codes>
  [[nodiscard]] TB_INLINE ChunkSums add_scaled_dot(ChunkSums sums, int chunk, Codes codes,
                                                   I8<32> activations) const {
    if constexpr (Group == 32) {
      return sums + add_dot(ChunkSums{}, codes, activations) * scale(chunk);
    } else {
      sums += add_dot(ChunkSums{}, codes.low, activations.low) * scale(2 * chunk);
      return sums + add_dot(ChunkSums{}, codes.high, activations.high) * scale(2 * chunk + 1);
    }
  }

 private:
  [[nodiscard]] TB_INLINE int32_t scale(int group) const {
    const I32<16> four = scales_[group / 4];
    return four[group % 4];
  }

  I32<16> scales_[kSpan / Group / 4];
};
#else
inline constexpr bool kCheapSignedDot = kExactSignedDot;
using ShiftUnit = uint32_t;

// vpdpwssd scales, widens and accumulates at once, where vpdpbusd would leave a 32-bit multiply.
template <class Codes>
inline constexpr const char* kScaledDotInstructions =
    kSignedCodes<Codes> ? TB_SIGNED_DOT_INSTRUCTIONS " " TB_ADD_MADD_WORDS_INSTRUCTIONS
                        : TB_MADD_BYTES_INSTRUCTIONS " " TB_ADD_MADD_WORDS_INSTRUCTIONS;

template <int Group>
class GroupScales {
 public:
  // Each lane holds its own scales for four chunks, twice each, so one vpshufd spreads a chunk's.
  TB_INLINE explicit GroupScales(I8<16> bytes) {
#pragma GCC unroll 2
    for (int r = 0; r < kChunks / 4; ++r) {
      const auto group = [&](int i) { return ((4 * r + i / 2 % 4) * kWidth + i / 8 * 16) / Group; };
      scales_[r] = as<uint32_t>(widen_bytes<I16<kWidth>>(bytes, group));
    }
  }

  template <class Codes>
  [[nodiscard]] TB_INLINE ChunkSums add_scaled_dot(ChunkSums sums, int chunk, Codes codes,
                                                   I8<kWidth> activations) const {
    if constexpr (kSignedCodes<Codes>) {
      // Four products fit in the low word of their sum, so the high word's scale is zero.
      const auto products = as<int16_t>(add_dot(ChunkSums{}, codes, activations));
      return add_madd_words(sums, products, spread(scales_[chunk / 4] >> 16, chunk % 4));
    } else {
      return add_words(sums, madd_bytes(codes, activations), spread(scales_[chunk / 4], chunk % 4));
    }
  }

 private:
  template <class Words>
  TB_INLINE static ChunkSums add_words(ChunkSums sums, Words a, Words b) {
    if constexpr (Register<Words>) {
      return add_madd_words(sums, a, b);
    } else {
      return add_words(add_words(sums, a.low, b.low), a.high, b.high);
    }
  }

  TB_INLINE static I16<kWidth> spread(U32<kWidth> scales, int index) {
    if (index == 0) return as<int16_t>(splat_in_lanes<0>(scales));
    if (index == 1) return as<int16_t>(splat_in_lanes<1>(scales));
    return as<int16_t>(index == 2 ? splat_in_lanes<2>(scales) : splat_in_lanes<3>(scales));
  }

  U32<kWidth> scales_[kChunks / 4];
};
#endif

}  // namespace tb::simd
