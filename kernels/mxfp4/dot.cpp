// Tiers: simd
//
// The classic MXFP4 kernel; common/block_dot.h has the body.
#include "common/block_dot.h"
#include "formats/mxfp4.h"

namespace tb::mxfp4::dot {

using namespace simd;

constexpr auto kScales = [] {
  std::array<float, 256> scales{};
  for (size_t bits = 0; bits < scales.size(); ++bits)
    scales[bits] = to_float(E8M0{static_cast<uint8_t>(bits)});
  return scales;
}();

struct Vectors {
  using Block = mxfp4::Block;
  using Activations = q8_0::Block;

  TB_INLINE static I8<32> codes(const Block* row, int64_t i) {
    return levels_of<kFp4Levels>(nibbles_of(row[i].nibbles));
  }

  TB_INLINE static F32<32> scales(const Block* row, int64_t i) {
    return splat<F32<32>>(kScales[row[i].scale.bits]);
  }
};

constexpr tb_kernel kKernel = BlockDot<Vectors>::kernel(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::mxfp4::dot
