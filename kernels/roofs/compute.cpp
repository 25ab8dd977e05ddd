// Tiers: simd
//
// Integer compute roofs: the sequences that kernels are made of, with nothing else in the loop.
#include <tierbench/kernel.h>

#include "tiers/partial_sums.h"

namespace tb::roofs::compute {

using namespace simd;

constexpr int kN = kRegisterBytes;
// vpdpbusd has a latency of up to five cycles on two ports, so ten chains keep both busy.
constexpr int kChains = 10;

template <class Sums, class Step>
int32_t run_chains(int64_t iterations, Step step) {
  Sums sums[kChains] = {};
  auto weights = splat<I8<kN>>(1);
  auto activations = splat<I8<kN>>(2);
  pin(weights);
  for (int64_t i = 0; i < iterations; ++i) {
    unroll<kChains>([&](auto chain) {
      pin(activations);  // new to the compiler each time, so no product is reused
      sums[chain] = pinned(step(sums[chain], weights, activations));
    });
  }
  U32<kN> result{};
  unroll<kChains>([&](auto chain) { result ^= as<uint32_t>(sums[chain]); });
  return static_cast<int32_t>(sum(result));
}

int32_t signed_dot(int64_t iterations) {
  return run_chains<I32<kN>>(iterations,
                             [](auto s, auto w, auto a) { return dot_signed(s, w, a); });
}

int32_t unsigned_dot(int64_t iterations) {
  return run_chains<I32<kN>>(
      iterations, [](auto s, auto w, auto a) { return dot_unsigned(s, as<uint8_t>(w), a); });
}

int32_t int16_sums(int64_t iterations) {
  return run_chains<I16<kN>>(
      iterations, [](auto s, auto w, auto a) { return s + madd_bytes(as<uint8_t>(w), a); });
}

int32_t table_lookup(int64_t iterations) {
  return run_chains<I8<kN>>(iterations, [](auto s, auto w, auto a) { return s + lookup(a, w); });
}

constexpr int64_t kMacs = int64_t{kChains} * kN;
constexpr tb_roof kSignedDot = {"signed_dot", kMacs, signed_dot};
constexpr tb_roof kUnsignedDot = {"unsigned_dot", kMacs, unsigned_dot};
constexpr tb_roof kInt16Sums = {"int16_sums", kMacs, int16_sums};
// Two lookups, a low and a high part, apply four one-bit weights to each byte.
constexpr tb_roof kLookup = {"lookup", 2 * kMacs, table_lookup};
TB_REGISTER_ROOF(kSignedDot);
TB_REGISTER_ROOF(kUnsignedDot);
TB_REGISTER_ROOF(kInt16Sums);
TB_REGISTER_ROOF(kLookup);

}  // namespace tb::roofs::compute
