// Tiers: simd
//
// Four interleaved rows times one token, in panels that stay in L2. A step takes one block along
// K, or two on the 512-bit tiers.
// Layout: block b of four rows lies together, unchanged. The last rows % 4 rows stay plain.
// Overflow and registers: see four_rows.h.
#include "q8_0/four_rows.h"

namespace tb::q8_0::r4 {

using namespace four_rows;

size_t packed_bytes(int64_t rows, int64_t k) {
  return rows * (k / Block::kElements) * sizeof(Block);
}

void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  const int64_t blocks = k / Block::kElements;
  const auto* source = static_cast<const Block*>(plain);
  auto* target = static_cast<Block*>(packed);
  for (; rows >= kRows; rows -= kRows, source += kRows * blocks) {
    for (int64_t b = 0; b < blocks; ++b) {
      for (int row = 0; row < kRows; ++row) *target++ = source[row * blocks + b];
    }
  }
  std::copy_n(source, rows * blocks, target);
}

void multiply_rows(const tb_product& p, int64_t row, int64_t token) {
  if (row + kRows <= p.rows) {
    const Block* w = static_cast<const Block*>(p.weights) + row * (p.k / Block::kElements);
    multiply_group(p, BlockGroup<kRows>{{w, w + 1, w + 2, w + 3}}, row, token);
  } else {
    multiply_group(p, plain_group(p, row), row, token);
  }
}

constexpr tb_kernel kKernel = describe<multiply_rows>({
    .name = "r4",
    .summary = "four interleaved rows, tiled for L2",
    .source = __FILE__,
    .priority = 2,
    .layout = "r4",
    .packed_bytes = packed_bytes,
    .pack = pack,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q8_0::r4
