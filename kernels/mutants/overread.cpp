// Reads one byte past each row and discards it, as a vector load that is too wide does. Its results
// are right, so only the guard page can tell.
// Tiers: ssse3 neon
#include "mutants/mutant.h"

namespace tb::mutants::overread {

float dot(const Block* weights, const Block* activations, int64_t k) {
  [[maybe_unused]] const char beyond =
      *reinterpret_cast<const volatile char*>(weights + k / Block::kElements);
  return q8_0::reference_dot(weights, activations, k);
}

constexpr tb_kernel kKernel = mutant<dot>("overread", __FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::mutants::overread
