// The x86 methods of tiers/outer_product.h. Each broadcasts four activations from memory.
#pragma once

#include "tiers/permute.h"

namespace tb::simd::outer {

inline constexpr bool kHasMatrixDot = false;

using Sums = I32<kRegisterBytes>;
using Bytes = I8<kRegisterBytes>;

TB_INLINE Bytes splat_run(const void* bytes, int run) {
  return as<int8_t>(load_splat<int32_t, kRegisterBytes>(static_cast<const char*>(bytes) + 4 * run));
}

// vpmaddubsw: |a| times the weights with a's sign. A weight of -128 cannot be negated.
struct WithMagnitudes {
  int8_t codes[32];
  uint8_t magnitudes[32];

  TB_INLINE void fill(I8<32> values) {
    store(codes, values);
    store(magnitudes, abs(values));
  }
  TB_INLINE static Sums start() { return Sums{}; }
  template <int kIndex>
  TB_INLINE auto run() const {
    return [signs = splat_run(codes, kIndex), sizes = splat_run(magnitudes, kIndex)](
               Sums sums, Bytes w) { return dot_unsigned(sums, sizes, apply_signs(w, signs)); };
  }
};

// vpdpbusd: the weights plus 128 are unsigned, and the sums start at what that adds, negated.
struct WithCorrection {
  int8_t codes[32];
  int32_t correction;

  TB_INLINE void fill(I8<32> values) {
    store(codes, values);
    correction = -128 * sum(dot_unsigned(I32<32>{}, splat<U8<32>>(1), values));
  }
  TB_INLINE Sums start() const { return splat<Sums>(correction); }
  template <int kIndex>
  TB_INLINE auto run() const {
    return [a = splat_run(codes, kIndex)](Sums sums, Bytes w) { return dot_unsigned(sums, w, a); };
  }
};

// vpdpbssd takes the codes as they are.
struct AsTheyAre {
  int8_t codes[32];

  TB_INLINE void fill(I8<32> values) { store(codes, values); }
  TB_INLINE static Sums start() { return Sums{}; }
  template <int kIndex>
  TB_INLINE auto run() const {
    return [a = splat_run(codes, kIndex)](Sums sums, Bytes w) { return dot_signed(sums, w, a); };
  }
};

using TokenCodes =
    std::conditional_t<kExactSignedDot, AsTheyAre,
                       std::conditional_t<kHasByteDot, WithCorrection, WithMagnitudes>>;

inline constexpr int kRun = 4;
inline constexpr uint8_t kWeightBias = std::is_same_v<TokenCodes, WithCorrection> ? 128 : 0;
inline constexpr const char* kRoof = kWeightBias != 0 ? "unsigned_dot" : "signed_dot";
inline constexpr const char* kInstructions = TB_SIGNED_DOT_INSTRUCTIONS;

}  // namespace tb::simd::outer
