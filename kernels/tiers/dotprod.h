// NEON with sdot.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 16;
inline constexpr int kRegisters = 32;
}  // namespace tb::simd

#include "tiers/arm/sdot.h"
