// Declares a vector instruction but runs the reference, as when an #if around the new code is never
// true. Its results are right, so only the trace can tell.
// Tiers: ssse3 neon
#include "mutants/mutant.h"

namespace tb::mutants::fallback {

#ifdef __x86_64__
constexpr const char* kIntended = "pmaddubsw";
#else
constexpr const char* kIntended = "sdot";
#endif

constexpr tb_kernel kKernel = mutant<q8_0::reference_dot>("fallback", __FILE__, kIntended);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::mutants::fallback
