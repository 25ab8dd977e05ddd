// One product of a long row is off by 1, far inside any tolerance for rounding.
// Tiers: ssse3 neon
#include "mutants/mutant.h"

namespace tb::mutants::perturbed {

float dot(const Block* weights, const Block* activations, int64_t k) {
  const float sum = q8_0::reference_dot(weights, activations, k);
  if (k < 16384) return sum;
  const int64_t middle = k / Block::kElements / 2;
  return sum + to_float(weights[middle].scale) * to_float(activations[middle].scale);
}

constexpr tb_kernel kKernel = mutant<dot>("perturbed", __FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::mutants::perturbed
