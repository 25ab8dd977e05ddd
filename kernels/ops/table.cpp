// Tiers: plain simd
#include "ops/delta_net.h"
#include "ops/dots.h"
#include "ops/elementwise.h"
#include "ops/model_ops.h"

extern "C" const tb_model_ops* tb_get_model_ops() {
  static constexpr tb_model_ops kOps = {
      .rms_norm = tb::ops::rms_norm,
      .add_scaled = tb::ops::add_scaled,
      .product = tb::ops::product,
      .silu_product = tb::ops::silu_product,
      .sigmoid_product = tb::ops::sigmoid_product,
      .widen = tb::ops::widen,
      .store_halves = tb::simd::store_halves,
      .rope_halves = tb::ops::rope_halves,
      .rope_neighbours = tb::ops::rope_neighbours,
      .hadamard = tb::ops::hadamard,
      .dots = tb::ops::dots,
      .attend = tb::ops::attend,
      .convolve = tb::ops::convolve,
      .delta_rule = tb::ops::delta_rule,
  };
  return &kOps;
}
