// Scales of one byte, as a register of rows.
#pragma once

#include "panel/register_tile.h"
#include "tiers/group_dot.h"

namespace tb::panel {

// Each byte in an element of its own, from bit kShift up. Reads 16 bytes.
template <int kShift>
TB_INLINE Ints spread_bytes(const void* bytes) {
  return as<int32_t>(
      widen_bytes<U32<kRegisterBytes>>(load<I8<16>>(bytes), [](int i) { return i; }, kShift));
}

}  // namespace tb::panel
