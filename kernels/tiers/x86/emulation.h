// The intrinsics of the tiers above AVX2, in AVX2 code: SIMDe's, and those that it lacks or is too
// slow at. A kernel that needs one more finds out when its emulated module fails to compile.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
// Forcing SIMDe's functions into unrolled kernels would make those slow to compile.
#define SIMDE_NO_INLINE
#include <immintrin.h>
#include <simde/x86/avx512.h>

#include <cstdint>
#include <cstring>

namespace tb::emulation {

template <class T, size_t Bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using): GCC needs it
};

// The same bits as elements of type T.
template <class T, class V>
auto elements(V v) {
  return reinterpret_cast<typename VectorOf<T, sizeof(V)>::Type>(v);
}

template <class Half, class V>
Half half_of(const V& v, size_t index) {
  Half half;
  std::memcpy(&half, reinterpret_cast<const char*>(&v) + index * sizeof half, sizeof half);
  return half;
}

// Applies an operation to the low halves of the operands, and then to their high halves.
template <class Result, class Half, class Operation, class... Operands>
Result by_halves(Operation operation, Operands... operands) {
  const decltype(operation(half_of<Half>(operands, 0)...)) halves[] = {
      operation(half_of<Half>(operands, 0)...), operation(half_of<Half>(operands, 1)...)};
  return half_of<Result>(halves, 0);
}

inline __m128i madd_words(__m128i a, __m128i b) { return _mm_madd_epi16(a, b); }
inline __m256i madd_words(__m256i a, __m256i b) { return _mm256_madd_epi16(a, b); }
inline __m512i madd_words(__m512i a, __m512i b) {
  return by_halves<__m512i, __m256i>([](__m256i x, __m256i y) { return madd_words(x, y); }, a, b);
}

template <class V>
V dot_words(V sums, V a, V b) {
  return reinterpret_cast<V>(elements<uint32_t>(sums) + elements<uint32_t>(madd_words(a, b)));
}

// Widens the bytes first, so nothing saturates. `Word` is uint16_t if those of `a` are unsigned.
template <class Word, class V>
V dot_bytes(V sums, V a, V b) {
  const auto even = [](auto words) { return reinterpret_cast<V>((words << 8) >> 8); };
  const auto odd = [](auto words) { return reinterpret_cast<V>(words >> 8); };
  sums = dot_words(sums, even(elements<Word>(a)), even(elements<int16_t>(b)));
  return dot_words(sums, odd(elements<Word>(a)), odd(elements<int16_t>(b)));
}

inline __m512i multiply_high(__m512i a, __m512i b) {
  return by_halves<__m512i, __m256i>([](auto x, auto y) { return _mm256_mulhi_epu16(x, y); }, a, b);
}

inline __m512 halves_to_floats(__m256i halves) {
  return by_halves<__m512, __m128i>([](__m128i half) { return _mm256_cvtph_ps(half); }, halves);
}

inline __m512i bytes_to_ints(__m128i bytes) {
  return by_halves<__m512i, int64_t>(
      [](int64_t half) { return _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(half)); }, bytes);
}

inline __m512i round_to_integers(__m512 values) {
  return by_halves<__m512i, __m256>([](__m256 half) { return _mm256_cvtps_epi32(half); }, values);
}

}  // namespace tb::emulation

#undef _mm_dpbusd_epi32
#undef _mm256_dpbusd_epi32
#undef _mm512_dpbusd_epi32
#define _mm_dpbusd_epi32 tb::emulation::dot_bytes<uint16_t>
#define _mm256_dpbusd_epi32 tb::emulation::dot_bytes<uint16_t>
#define _mm512_dpbusd_epi32 tb::emulation::dot_bytes<uint16_t>

#undef _mm_dpbssd_epi32
#undef _mm256_dpbssd_epi32
#undef _mm512_dpbssd_epi32
#define _mm_dpbssd_epi32 tb::emulation::dot_bytes<int16_t>
#define _mm256_dpbssd_epi32 tb::emulation::dot_bytes<int16_t>
#define _mm512_dpbssd_epi32 tb::emulation::dot_bytes<int16_t>

#undef _mm_dpwssd_epi32
#undef _mm256_dpwssd_epi32
#undef _mm512_dpwssd_epi32
#define _mm_dpwssd_epi32 tb::emulation::dot_words
#define _mm256_dpwssd_epi32 tb::emulation::dot_words
#define _mm512_dpwssd_epi32 tb::emulation::dot_words

#undef _mm512_madd_epi16
#undef _mm512_mulhi_epu16
#undef _mm512_cvtph_ps
#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtps_epi32
#define _mm512_madd_epi16 tb::emulation::madd_words
#define _mm512_mulhi_epu16 tb::emulation::multiply_high
#define _mm512_cvtph_ps tb::emulation::halves_to_floats
#define _mm512_cvtepi8_epi32 tb::emulation::bytes_to_ints
#define _mm512_cvtps_epi32 tb::emulation::round_to_integers

// Later versions of SIMDe have this one.
#ifndef _mm256_mask_sub_epi8
#define _mm256_mask_sub_epi8(kept, mask, a, b) \
  _mm256_mask_mov_epi8(kept, mask, _mm256_sub_epi8(a, b))
#endif
