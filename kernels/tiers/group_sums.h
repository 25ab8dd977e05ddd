// Horizontal sums of several vectors at once, which costs far less than one vector at a time.
// A span is 256 elements, and a chunk is the kWidth of them that a body handles in one step.
#pragma once

#include "tiers/permute.h"

namespace tb::simd {

inline constexpr int kSpan = 256;
inline constexpr int kChunks = kSpan / kWidth;

// Adds the two halves of `v` until at most N bytes remain.
template <int N, class V>
TB_INLINE auto fold_to(V v) {
  if constexpr (sizeof(V) <= N) {
    return v;
  } else {
    return fold_to<N>(low(v) + high(v));
  }
}

// add_pairs: in each lane of 32-bit elements, a0 + a1, a2 + a3, b0 + b1, b2 + b3.
// add_short_pairs: the same, for integers that fit in int16.
#if defined(__aarch64__)
TB_INLINE I32<16> add_pairs(I32<16> a, I32<16> b) {
  return (I32<16>)vpaddq_s32((int32x4_t)a, (int32x4_t)b);
}

TB_INLINE F32<16> add_pairs(F32<16> a, F32<16> b) {
  return (F32<16>)vpaddq_f32((float32x4_t)a, (float32x4_t)b);
}

TB_INLINE I32<16> add_short_pairs(I32<16> a, I32<16> b) { return add_pairs(a, b); }
#else
template <class V>
constexpr int even_index(int i) {
  return i / 4 * 4 + i % 2 * 2 + i / 2 % 2 * int{sizeof(V) / 4};
}

// Two vshufps and an addition: vphaddd is no fewer micro-operations and has no 512-bit form.
template <Register V>
TB_INLINE V add_pairs(V a, V b) {
  return (V)permute(as<float>(a), as<float>(b), [](int i) { return even_index<V>(i); }) +
         (V)permute(as<float>(a), as<float>(b), [](int i) { return even_index<V>(i) + 1; });
}

template <Register V>
TB_INLINE V add_short_pairs(V a, V b) {
  return madd_words(narrow(a, b), splat<I16<sizeof(V)>>(1));
}
#endif

// Element t is the total of vectors[t], for one, two or four vectors.
template <Register V, size_t Count>
TB_INLINE Vec<Element<V>, 16> totals(const V (&vectors)[Count]) {
  if constexpr (Count == 1) {
    const auto four = fold_to<16>(vectors[0]);
    const auto two = four + permute(four, four, [](int i) { return i ^ 2; });
    return two + permute(two, two, [](int i) { return i ^ 1; });
  } else if constexpr (Count == 2) {
    const auto halves = fold_to<16>(add_pairs(vectors[0], vectors[1]));
    return add_pairs(halves, halves);
  } else {
    return fold_to<16>(
        add_pairs(add_pairs(vectors[0], vectors[1]), add_pairs(vectors[2], vectors[3])));
  }
}

// In each lane, the totals of that lane in part(first) to part(first + 3).
template <bool kShort, class Part>
TB_INLINE auto lane_totals(Part part, int first) {
  const auto add = [](auto a, auto b) { return kShort ? add_short_pairs(a, b) : add_pairs(a, b); };
  const auto front = add(part(first), part(first + 1));
  return add(front, add(part(first + 2), part(first + 3)));
}

// A span's eight sums of 32 products. chunk(c) is one register of chunk c's partial sums.
// kShort promises that any 16 products add up within int16.
template <bool kShort, class Chunk>
TB_INLINE auto sums_of_32(Chunk chunk) {
  const auto front = lane_totals<kShort>(chunk, 0);
  if constexpr (sizeof front == 64) {
    constexpr auto kIndex = [](int i) { return i % 2 * 8 + i / 2 % 4 + i / 8 * 4; };
    return fold_to<32>(permute(front, front, kIndex));
  } else if constexpr (sizeof front == 32) {
    const auto back = lane_totals<kShort>(chunk, 4);
    // A blend, and the one shuffle across lanes.
    constexpr auto kOuter = [](int i) { return i < 4 ? i : i + 8; };
    constexpr auto kInner = [](int i) { return i + 4; };
    return permute(front, back, kOuter) + permute(front, back, kInner);
  } else {
    return concat(front, lane_totals<kShort>(chunk, 4));
  }
}

// A span's sixteen sums of 16 products, which must fit in int16. part(r) holds the partial sums
// of the span's r-th register of elements.
template <class Part>
TB_INLINE auto sums_of_16(Part part) {
  const auto four = [&](int first) { return lane_totals<true>(part, first); };
  const auto front = four(0);
  if constexpr (sizeof front == 64) {
    constexpr auto kIndex = [](int i) { return i % 4 * 8 + i / 4 % 4 * 2; };
    return low(permute(as<int16_t>(front), as<int16_t>(front), kIndex));
  } else if constexpr (sizeof front == 32) {
    // The even groups are in one lane and the odd groups in the other.
    const auto quarters = as<uint64_t>(narrow(front, four(4)));
    constexpr auto kQuarter = [](int i) { return i % 2 * 2 + i / 2; };
    const auto order =
        generate<U8<32>>([](int i) { return i % 2 + i / 2 % 2 * 8 + i / 4 % 4 * 2; });
    return lookup(as<int16_t>(permute(quarters, quarters, kQuarter)), order);
  } else {
    const auto first_half = narrow(front, four(4));
    return concat(first_half, narrow(four(8), four(12)));
  }
}

}  // namespace tb::simd
