// The dot-product and matrix intrinsics in plain NEON code: SIMDe's, and those that it lacks.
#pragma once

#include <arm_neon.h>
#include <simde/arm/neon/dot.h>
#include <simde/arm/neon/dot_lane.h>

namespace tb::emulation {

// Each half of `a` times each half of `b`, added to a 2 x 2 matrix.
inline int32x4_t multiply_matrices(int32x4_t sums, int8x16_t a, int8x16_t b) {
  const auto twice = [](int8x8_t half) { return vcombine_s8(half, half); };
  const int32x4_t zero = vdupq_n_s32(0);
  return sums + vpaddq_s32(simde_vdotq_s32(zero, twice(vget_low_s8(a)), b),
                           simde_vdotq_s32(zero, twice(vget_high_s8(a)), b));
}

}  // namespace tb::emulation

#undef vdotq_laneq_s32
#define vdotq_s32 simde_vdotq_s32
#define vdotq_laneq_s32 simde_vdotq_laneq_s32
#define vmmlaq_s32 tb::emulation::multiply_matrices
