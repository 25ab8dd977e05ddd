// Kernels with right results and faults that no guard page shows, so that only a sanitizer can
// tell.
#include <climits>

#include "mutants/mutant.h"

namespace tb::mutants {
namespace {

float overrunning_dot(const Block* weights, const Block* activations, int64_t k) {
  char tile[32] = {};
  // Through a pointer whose target the compiler cannot see, or UBSan would be first.
  const volatile char* volatile start = tile;
  [[maybe_unused]] const char beyond = start[sizeof tile];
  return q8_0::reference_dot(weights, activations, k);
}

float overflowing_dot(const Block* weights, const Block* activations, int64_t k) {
  [[maybe_unused]] const volatile int sum = INT_MAX + static_cast<int>(k);
  return q8_0::reference_dot(weights, activations, k);
}

constexpr tb_kernel kOverrun = mutant<overrunning_dot>("overrun", __FILE__);
constexpr tb_kernel kOverflow = mutant<overflowing_dot>("overflow", __FILE__);
TB_REGISTER_KERNEL(kOverrun);
TB_REGISTER_KERNEL(kOverflow);

}  // namespace
}  // namespace tb::mutants
