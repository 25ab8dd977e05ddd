// The two loops of a compute roof. A step is sums = step(sums, weights, activations), and a chain
// is the steps that go through one accumulator.
#pragma once

#include <tierbench/kernel.h>

#include "tiers/vector.h"

namespace tb::roofs {

using Bytes = simd::I8<simd::kRegisterBytes>;

// Enough for two ports with a latency of five cycles, or on Arm for four with one of four.
inline constexpr int kChains = simd::kRegisters >= 32 ? 16 : 10;

template <class Sums>
Sums sums_of(Sums (*step)(Sums, Bytes, Bytes));

// An iteration deals kChains steps to `Chains` accumulators.
template <int Chains, auto Step>
int32_t run_chains(int64_t iterations) {
  using namespace simd;
  decltype(sums_of(Step)) sums[Chains] = {};
  // Read as floats they are near 1e-5, so no product is subnormal, which would be slow.
  auto weights = splat<Bytes>(0x37);
  auto activations = splat<Bytes>(0x38);
  pin(weights);
  for (int64_t i = 0; i < iterations; ++i) {
    unroll<kChains>([&](auto step) {
      pin(activations);  // new to the compiler each time, so no product is reused
      sums[step % Chains] = pinned(Step(sums[step % Chains], weights, activations));
    });
  }
  U32<kRegisterBytes> result{};
  unroll<Chains>([&](auto chain) { result += as<uint32_t>(sums[chain]); });
  return static_cast<int32_t>(sum(result));
}

// `steps` is a multiple of kChains.
template <auto Step>
int32_t run_one_chain(int64_t steps) {
  return run_chains<1, Step>(steps / kChains);
}

}  // namespace tb::roofs

// Registers the roof `name`, and `name`/latency, whose iteration is one step of a single chain.
#define TB_REGISTER_SEQUENCE(name, step, macs_per_step)                        \
  constexpr tb_roof step##_roof = {name, int64_t{kChains} * (macs_per_step),   \
                                   run_chains<kChains, step>};                 \
  constexpr tb_roof step##_latency = {name "/latency", int64_t{macs_per_step}, \
                                      run_one_chain<step>};                    \
  TB_REGISTER_ROOF(step##_roof);                                               \
  TB_REGISTER_ROOF(step##_latency)
