// Vector types, and the operations that compilers lower well on any architecture.
// The tier's header defines kRegisterBytes first.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "formats/half.h"

#ifdef TB_EMULATED
#define TB_INLINE inline
#else
#define TB_INLINE [[gnu::always_inline]] inline
#endif

namespace tb::simd {

// A vector wider than the registers. Compilers keep their own wide vectors in memory.
template <class H>
struct Pair {
  H low, high;
};

template <class T, int N, bool kFits = (N <= kRegisterBytes)>
struct VecOf {
  typedef T Type __attribute__((vector_size(N)));  // NOLINT(modernize-use-using): GCC needs it
};
template <class T, int N>
struct VecOf<T, N, false> {
  using Type = Pair<typename VecOf<T, N / 2>::Type>;
};

// clang-format off
template <class T, int N> using Vec = typename VecOf<T, N>::Type;
template <int N> using I8 = Vec<int8_t, N>;
template <int N> using U8 = Vec<uint8_t, N>;
template <int N> using I16 = Vec<int16_t, N>;
template <int N> using U16 = Vec<uint16_t, N>;
template <int N> using I32 = Vec<int32_t, N>;
template <int N> using U32 = Vec<uint32_t, N>;
template <int N> using F32 = Vec<float, N>;
// clang-format on

template <class V>
concept Register = !std::is_class_v<V> && sizeof(V) >= 16;

template <class V>
struct ElementOf {
  using Type = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
};
template <class H>
struct ElementOf<Pair<H>> : ElementOf<H> {};

template <class V>
using Element = typename ElementOf<V>::Type;

// The same bits as elements of type T.
template <class T, class V>
TB_INLINE Vec<T, sizeof(V)> as(V v) {
  if constexpr (Register<V>) {
    return reinterpret_cast<Vec<T, sizeof(V)>>(v);
  } else {
    return {as<T>(v.low), as<T>(v.high)};
  }
}

template <class V>
TB_INLINE V load(const void* source) {
  if constexpr (Register<V>) {
    V v;
    std::memcpy(&v, source, sizeof v);
    return v;
  } else {
    using H = decltype(V::low);
    return {load<H>(source), load<H>(static_cast<const char*>(source) + sizeof(H))};
  }
}

template <class V>
TB_INLINE void store(void* target, V v) {
  if constexpr (Register<V>) {
    std::memcpy(target, &v, sizeof v);
  } else {
    store(target, v.low);
    store(static_cast<char*>(target) + sizeof v.low, v.high);
  }
}

template <class V>
TB_INLINE V splat(Element<V> value) {
  if constexpr (Register<V>) {
    return value - V{};  // unlike adding zero, this keeps -0 and so costs nothing
  } else {
    const auto half = splat<decltype(V::low)>(value);
    return {half, half};
  }
}

// The vector whose element i is element(i). With a constexpr function it is a constant.
template <class V, class Function>
TB_INLINE constexpr V generate(Function element, int first = 0) {
  constexpr int kCount = sizeof(V) / sizeof(Element<V>);
  if constexpr (Register<V>) {
    return [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
      return V{static_cast<Element<V>>(element(first + I))...};
    }(std::make_integer_sequence<int, kCount>{});
  } else {
    using H = decltype(V::low);
    return {generate<H>(element, first), generate<H>(element, first + kCount / 2)};
  }
}

template <Register V>
TB_INLINE F32<sizeof(V)> to_floats(V v) {
  return __builtin_convertvector(v, F32<sizeof(V)>);
}

template <Register V>
TB_INLINE I32<sizeof(V)> truncate(V v) {
  return __builtin_convertvector(v, I32<sizeof(V)>);
}

// Hides a value from the optimizer, which then can neither reassociate sums through it nor hoist
// it.
template <Register V>
TB_INLINE void pin([[maybe_unused]] V& v) {
#if defined(TB_EMULATED)
#elif defined(__aarch64__)
  asm volatile("" : "+w"(v));
#else
  asm volatile("" : "+v"(v));
#endif
}

// Declared for every tier, and defined by those whose registers are wider than a lane.
template <Register V>
Vec<Element<V>, 2 * sizeof(V)> concat_registers(V a, V b);
template <int N, Register V>
Vec<Element<V>, N> repeat_register(V v);
template <int N>
I32<N> load_signed_bytes_register(const int8_t* source);

}  // namespace tb::simd
