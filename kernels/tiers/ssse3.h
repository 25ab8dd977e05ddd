// SSSE3: 128 bits, without FMA or f16 conversion.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 16;
inline constexpr int kRegisters = 16;
}  // namespace tb::simd

#define TB_MNEMONIC(name) name ":128"
#define TB_FMA_INSTRUCTIONS TB_MULTIPLY_INSTRUCTIONS

#include "tiers/soft_floats.h"
#include "tiers/x86/madd_dot.h"

// Builds on dot_unsigned.
#include "tiers/x86/sign_method.h"
