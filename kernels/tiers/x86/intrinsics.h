// The x86 intrinsics, real or emulated, and a way to call one at the width of its operands.
#pragma once

#ifdef TB_EMULATED
#include "tiers/x86/emulation.h"
#else
// GCC 12 warns about its own _mm512_undefined_* inside many intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TB_CAST_1(T, a) (T)(a)
#define TB_CAST_2(T, a, b) (T)(a), (T)(b)
#define TB_CAST_3(T, a, b, c) (T)(a), (T)(b), (T)(c)
#define TB_CAST_PICK(a, b, c, chosen, ...) chosen
#define TB_CAST(T, ...) TB_CAST_PICK(__VA_ARGS__, TB_CAST_3, TB_CAST_2, TB_CAST_1, )(T, __VA_ARGS__)
#define TB_CALL(function, ...) function(__VA_ARGS__)

// Returns _mm_<op>, _mm256_<op> or _mm512_<op> of the operands as a Result. `kind` is `i` for
// integer operands and empty for floats.
#define TB_RETURN_X86(Result, op, kind, ...)                                 \
  if constexpr (sizeof(Result) == 16) {                                      \
    return (Result)TB_CALL(_mm_##op, TB_CAST(__m128##kind, __VA_ARGS__));    \
  } else if constexpr (sizeof(Result) == 32) {                               \
    return (Result)TB_CALL(_mm256_##op, TB_CAST(__m256##kind, __VA_ARGS__)); \
  } else {                                                                   \
    return (Result)TB_CALL(_mm512_##op, TB_CAST(__m512##kind, __VA_ARGS__)); \
  }
// NOLINTEND(bugprone-macro-parentheses)
