// Byte products of one chunk, plain or times the integer scale of each group of elements.
// The type of the codes chooses the instruction: U8 multiplies as unsigned, I8 as signed.
#pragma once

#include "tiers/group_sums.h"

namespace tb::simd {

using ChunkSums = I32<kRegisterBytes>;

template <class Codes>
inline constexpr bool kSignedCodes = std::is_signed_v<Element<Codes>>;

template <class Codes>
inline constexpr const char* kDotInstructions =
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

// The vector whose element i is byte index(i) of `bytes`, with its sign.
template <class V, class Index>
TB_INLINE V widen_bytes(I8<16> bytes, Index index) {
  constexpr int kSize = sizeof(Element<V>);
  const auto copies = lookup(repeat<sizeof(V)>(bytes),
                             generate<U8<sizeof(V)>>([&](int i) { return index(i / kSize); }));
  return as<Element<V>>(copies) >> (8 * kSize - 8);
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
  // Word c of each lane is that lane's scale in chunk c, so no later shuffle crosses lanes.
  TB_INLINE explicit GroupScales(I8<16> bytes)
      : table_(widen_bytes<I16<kWidth>>(
            bytes, [](int i) { return (i % kChunks * kWidth + i / 8 * 16) / Group; })) {}

  template <class Codes>
  [[nodiscard]] TB_INLINE ChunkSums add_scaled_dot(ChunkSums sums, int chunk, Codes codes,
                                                   I8<kWidth> activations) const {
    const uint32_t word = 0x0100 + 0x0202 * chunk;
    if constexpr (kSignedCodes<Codes>) {
      // Four products fit in the low word of their sum; an index of 0x80 zeroes the other's scale.
      const auto scales = lookup(table_, splat<U32<kWidth>>(0x80800000 | word));
      return add_madd_words(sums, as<int16_t>(add_dot(ChunkSums{}, codes, activations)), scales);
    } else {
      return add_words(sums, madd_bytes(codes, activations),
                       lookup(table_, splat<U16<kWidth>>(word)));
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

  I16<kWidth> table_;
};
#endif

}  // namespace tb::simd
