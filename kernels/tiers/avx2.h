// AVX2 with FMA and F16C.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 32;
inline constexpr int kRegisters = 16;
}  // namespace tb::simd

#define TB_MNEMONIC(name) "v" name ":256"

#include "tiers/x86/avx.h"
#include "tiers/x86/madd_dot.h"

// Builds on dot_unsigned.
#include "tiers/x86/sign_method.h"
