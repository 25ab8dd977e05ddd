// AVX-512 VNNI at 256 bits: EVEX vpdpbusd and 32 registers.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 32;
inline constexpr int kRegisters = 32;
}  // namespace tb::simd

#define TB_MNEMONIC(name) "v" name ":256"

#include "tiers/x86/vnni_dot.h"

// Builds on dot_unsigned.
#include "tiers/x86/sign_method.h"
