// Tiers: simd
//
// F16 by outer products; panel/floats.h has the layout.
#include "panel/floats.h"

namespace tb::f16::panels {

using namespace panel;

struct Converted : ByFma<Block> {
  using Weights = Block;
  static constexpr int kRowElements = 1;
  static constexpr char kInitial = 'h';

  template <int kRun>
  TB_INLINE static Floats weights(const uint16_t* bits, int64_t vector) {
    return load_halves<kRegisterBytes>(bits + int64_t{kRun} * kRows + vector * kVectorRows);
  }
};

constexpr tb_kernel kPanel = float_kernel<Converted>({
    .name = "panel",
    .summary = "outer products of a group of rows and a tile of tokens",
    .source = __FILE__,
    .priority = kPriority,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::f16::panels
