// Tiers: simd
//
// The classic IQ4_NL kernel; common/block_dot.h has the body.
#include "common/block_dot.h"
#include "formats/iq4_nl.h"

namespace tb::iq4_nl::dot {

using namespace simd;

struct Vectors : OpensWithScale<Block, q8_0::Block> {
  TB_INLINE static I8<32> codes(const Block* row, int64_t i) {
    return levels_of<kIq4Levels>(nibbles_of(row[i].nibbles));
  }
};

constexpr tb_kernel kKernel = BlockDot<Vectors>::kernel(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::iq4_nl::dot
