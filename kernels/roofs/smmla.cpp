// Tiers: i8mm
//
// The roof of the kernels that use smmla, which does twice the work of an sdot.
#include "tiers/arm/smmla.h"

#include "roofs/chains.h"

namespace tb::roofs::smmla {

using namespace simd;

TB_INLINE I32<16> two_by_two(I32<16> sums, Bytes w, Bytes a) { return matrix_dot(sums, w, a); }

TB_REGISTER_SEQUENCE("matrix_dot", two_by_two, 32);

}  // namespace tb::roofs::smmla
