// Tiers: simd
//
// The classic Q5_0 kernel; common/block_dot.h has the body.
#include "common/block_dot.h"
#include "formats/q5_0.h"

namespace tb::q5_0::dot {

using namespace simd;

struct Vectors : OpensWithScale<Block, q8_0::Block> {
  TB_INLINE static I8<32> codes(const Block* row, int64_t i) {
    return as<int8_t>(nibbles_of(row[i].nibbles) | fifth_bits_of(row[i].high)) - 16;
  }
};

constexpr tb_kernel kKernel = BlockDot<Vectors>::kernel(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q5_0::dot
