// AVX-512 without VNNI.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 64;
inline constexpr int kRegisters = 32;
}  // namespace tb::simd

#define TB_MNEMONIC(name) "v" name ":512"

#include "tiers/x86/avx.h"
#include "tiers/x86/madd_dot.h"

// Builds on dot_unsigned.
#include "tiers/x86/sign_method.h"
