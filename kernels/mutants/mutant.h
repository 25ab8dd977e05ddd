// What the mutants share. Each is a Q8_0 kernel with one deliberate fault.
#pragma once

#include "common/row_kernel.h"
#include "formats/q8_0.h"

namespace tb::mutants {

using q8_0::Block;

template <RowDot<Block, Block> Dot>
constexpr tb_kernel mutant(const char* name, const char* source,
                           const char* instructions = nullptr) {
  return row_kernel<Block, Block, Dot>(
      {.name = name, .source = source, .exactness = TB_REORDERED, .instructions = instructions});
}

}  // namespace tb::mutants
