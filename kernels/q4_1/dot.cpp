// Tiers: simd
//
// The classic Q4_1 kernel; common/block_dot.h has the body.
#include "common/block_dot.h"
#include "formats/q4_1.h"

namespace tb::q4_1::dot {

using namespace simd;

struct Vectors : OpensWithScale<Block, q8_1::Block> {
  TB_INLINE static U8<32> codes(const Block* row, int64_t i) { return nibbles_of(row[i].nibbles); }
};

constexpr tb_kernel kKernel = BlockDot<Vectors>::kernel(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q4_1::dot
