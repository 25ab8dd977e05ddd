// Tiers: simd
//
// The classic NVFP4 kernel; common/block_dot.h has the body.
#include "common/block_dot.h"
#include "formats/nvfp4.h"

namespace tb::nvfp4::dot {

using namespace simd;

constexpr auto kScales = [] {
  std::array<float, 256> scales{};
  for (size_t bits = 0; bits < scales.size(); ++bits)
    scales[bits] = to_float(E4M3{static_cast<uint8_t>(bits)});
  return scales;
}();

struct Vectors {
  using Block = nvfp4::Block;
  using Activations = q8_0::Block;

  // Each lane takes its group's eight bytes twice, for the low nibbles and the high ones.
  TB_INLINE static I8<32> codes(const Block* row, uint64_t i) {
    const auto* groups = reinterpret_cast<const char*>(&row[i / 2].nibbles) + i % 2 * kGroup;
    const auto order = generate<U8<32>>([](int byte) { return byte / 16 * 8 + byte % 8; });
    const auto twice = as<uint32_t>(lookup(repeat<32>(load<U8<16>>(groups)), order));
    const auto shifts = generate<U32<32>>([](int word) { return (word & 2) * 2; });
    return levels_of<kFp4Levels>(as<uint8_t>(twice >> shifts) & 15);
  }

  TB_INLINE static F32<32> scales(const Block* row, uint64_t i) {
    const E4M3* two = row[i / 2].scales + i % 2 * 2;
    return concat(splat<F32<16>>(kScales[two[0].bits]), splat<F32<16>>(kScales[two[1].bits]));
  }
};

constexpr tb_kernel kKernel = BlockDot<Vectors>::kernel(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::nvfp4::dot
