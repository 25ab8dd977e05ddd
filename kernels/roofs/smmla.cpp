// Tiers: i8mm
//
// The roof of the kernels that use smmla, which does twice the work of an sdot.
#include "tiers/arm/smmla.h"

#include <tierbench/kernel.h>

namespace tb::roofs::smmla {

using namespace simd;

// Enough for four pipes and a latency of four cycles.
constexpr int kChains = 16;

int32_t run(int64_t iterations) {
  I32<16> sums[kChains] = {};
  auto operand = splat<I8<16>>(1);
  for (int64_t i = 0; i < iterations; ++i) {
    unroll<kChains>([&](auto chain) {
      pin(operand);  // new to the compiler each time, so no two chains are merged
      sums[chain] = matrix_dot(sums[chain], operand, operand);
    });
  }
  U32<16> result{};
  unroll<kChains>([&](auto chain) { result += as<uint32_t>(sums[chain]); });
  return static_cast<int32_t>(sum(result));
}

constexpr tb_roof kRoof = {"matrix_dot", int64_t{kChains} * 32, run};
TB_REGISTER_ROOF(kRoof);

}  // namespace tb::roofs::smmla
