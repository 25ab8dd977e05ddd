// The vector operations that kernel bodies are written over, for the tier being compiled.
//
// I8<N>, I16<N>, F32<N> and so on are vectors of N *bytes*: one register, or several where N is
// wider than the tier's. They take C++'s arithmetic operators, and `{}` is zero. A body that uses
// N = kWidth fills the tier's registers and holds whole 32-element blocks.
//
// On every tier (a "lane" is 16 bytes; the last four rows only on the SIMD tiers):
//   load<V>(p)  store(p, v)  splat<V>(x)  as<T>(v)  to_floats(v)  truncate(v)  round_even(v)
//   low(v)  high(v)  concat(a, b)  repeat<N>(v)  per_block<N>(f)  sum(v)  largest(v)  pinned(v)
//   fma(a, b, c)  min(a, b)  max(a, b)  abs(v)  load_halves<N>(p)  splat_half<N>(h) leading_half(p)
//   lookup(table, index)                   within each lane; indices 0 to 15
//   interleave_low(a, b)  interleave_high(a, b)  narrow(a, b)      within each lane
//   madd_bytes(u, s)  madd_words(a, b)  add_madd_words(sums, a, b)     add adjacent products
//   dot_unsigned(sums, u, s)  dot_signed(sums, w, a)               add four adjacent products
//
// `u` may be at most 127 on Arm, 128 with vpmaddubsw and 255 with vpdpbusd. dot_signed takes -128
// in `w`, but in `a` only where kExactSignedDot holds. The TB_*_INSTRUCTIONS strings name what each
// operation compiles to at the tier's full width, for a descriptor's `instructions`.
#pragma once

#include <algorithm>
#include <bit>

#include TB_TIER_HEADER

// A call on a register finds only overloads declared before it, so these follow the tier's.
#include "tiers/pairs.h"

namespace tb::simd {

inline constexpr int kWidth = std::max(32, kRegisterBytes);

template <class H>
TB_INLINE auto concat(H a, H b) {
  if constexpr (2 * sizeof(H) <= kRegisterBytes) {
    return concat_registers(a, b);
  } else {
    return Pair<H>{a, b};
  }
}

// Fills N bytes with copies of `v`.
template <int N, class V>
TB_INLINE auto repeat(V v) {
  if constexpr (N == sizeof(V)) {
    return v;
  } else if constexpr (N <= kRegisterBytes) {
    return repeat_register<N>(v);
  } else {
    return concat(repeat<N / 2>(v), repeat<N / 2>(v));
  }
}

// N bytes made of the 32-byte vectors block(0), block(1), ...
template <int N, class Block>
TB_INLINE auto per_block(Block block, int first = 0) {
  if constexpr (N == 32) {
    return block(first);
  } else {
    return concat(per_block<N / 2>(block, first), per_block<N / 2>(block, first + N / 64));
  }
}

// The N / 4 f16 values at `source`.
template <int N>
TB_INLINE F32<N> load_halves(const void* source) {
  if constexpr (N <= kRegisterBytes) {
    return load_halves_register<N>(source);
  } else {
    return {load_halves<N / 2>(source),
            load_halves<N / 2>(static_cast<const char*>(source) + N / 4)};
  }
}

// The N / 4 bytes at `source`, each in an element of its own. N is at most a register.
template <int N>
TB_INLINE I32<N> load_signed_bytes(const int8_t* source) {
  if constexpr (N > 16) {
    return load_signed_bytes_register<N>(source);
  } else {
    return generate<I32<N>>([&](int i) { return source[i]; });
  }
}

// Rounds `count` floats to f16.
inline void store_halves(void* target, const float* values, int64_t count) {
  auto* halves = static_cast<Half*>(target);
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) store(halves + i, round_to_halves(values + i));
  for (; i < count; ++i) halves[i] = to_half(values[i]);
}

template <int N>
TB_INLINE F32<N> splat_half(Half half) {
  return repeat<N>(splat_half_register<std::min(N, kRegisterBytes)>(half));
}

// `pin` by value. Pinning an array's element in place makes GCC keep the array in memory.
template <class V>
TB_INLINE V pinned(V v) {
  pin(v);
  return v;
}

// Folds a vector of 32-bit elements into one.
template <class V, class Combine>
TB_INLINE Element<V> reduce(V v, Combine combine) {
  static_assert(sizeof(Element<V>) == 4);
  if constexpr (sizeof(V) > 16) {
    return reduce(combine(low(v), high(v)), combine);
  } else {
    v = combine(v, V{v[2], v[3], v[2], v[3]});
    return combine(v, V{v[1], v[1], v[3], v[3]})[0];
  }
}

template <class V>
TB_INLINE Element<V> sum(V v) {
  return reduce(v, [](auto a, auto b) { return a + b; });
}

template <class V>
TB_INLINE Element<V> largest(V v) {
  return reduce(v, [](auto a, auto b) { return max(a, b); });
}

// Calls body(integral_constant<int, i>) for i in [0, Count), so that arrays stay in registers.
template <int Count, class Body>
TB_INLINE void unroll(Body body) {
  [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, I>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

}  // namespace tb::simd
