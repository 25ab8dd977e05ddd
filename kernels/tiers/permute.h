// Rearrangements that are fixed at compile time, for which the compiler picks the instruction.
#pragma once

#include "tiers/shuffle.h"
#include "tiers/vector.h"

namespace tb::simd {

// Element i of the result is element index(i) of `a` followed by `b`. `index` captures nothing.
template <Register V, class Index>
TB_INLINE V permute(V a, V b, Index /*index*/) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return TB_SHUFFLE(a, b, Index{}(I)...);
  }(std::make_integer_sequence<int, sizeof(V) / sizeof(a[0])>{});
}

// Element i of the result is v[source(i)]. `source` must capture nothing.
template <Register V, class Source>
TB_INLINE V permute(V v, Source source) {
  return permute(v, v, source);
}

// Fills each lane with its own 32-bit element number kIndex.
template <int kIndex, class V>
TB_INLINE V splat_in_lanes(V v) {
  static_assert(sizeof(Element<V>) == 4);
  if constexpr (Register<V>) {
    return permute(v, [](int i) { return i / 4 * 4 + kIndex; });
  } else {
    return {splat_in_lanes<kIndex>(v.low), splat_in_lanes<kIndex>(v.high)};
  }
}

// Fills a vector with copies of the T at `source`.
template <class T, int N>
TB_INLINE Vec<T, N> load_splat(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return splat<Vec<T, N>>(value);
}

// The four f16 values at `source`, in every lane.
template <int N>
TB_INLINE F32<N> repeat_four_halves(const void* source) {
  if constexpr (kRegisterBytes == 16 || N == 16) {
    return repeat<N>(load_halves<16>(source));
  } else {
    // Repeating them before the conversion is done by the load.
    const auto halves = load_splat<uint64_t, N / 2>(source);
    return load_halves<N>(&halves);
  }
}

}  // namespace tb::simd
