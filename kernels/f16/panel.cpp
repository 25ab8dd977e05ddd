// Tiers: simd
//
// F16 by outer products; panel/floats.h has the layout.
#include "panel/floats.h"
#include "panel/kernel.h"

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

TB_REGISTER_FLOAT_PANELS(Converted);

}  // namespace tb::f16::panels
