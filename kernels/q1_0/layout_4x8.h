// The Q1_0 layout "4x8": rows in groups of four that alternate after every eight weights, which is
// every byte. The last group is padded.
#pragma once

#include "common/panels.h"
#include "formats/q1_0.h"

namespace tb::q1_0::layout_4x8 {

inline constexpr int kRows = 4;

// One block of each row of a group.
struct Tile {
  Half scales[kRows];
  uint8_t signs[kSubBlocks][4 * kRows];  // [sub-block][4 * byte + row]
};
static_assert(sizeof(Tile) == kRows * sizeof(Block));

inline const Tile* tiles_from(const tb_product& p, int64_t row) {
  return static_cast<const Tile*>(p.weights) + row / kRows * (p.k / Block::kElements);
}

inline void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  pack_tiles<Block, Tile, kRows>(plain, rows, k, packed,
                                 [](Tile& tile, int row, const Block& block) {
                                   tile.scales[row] = block.scale;
                                   for (int i = 0; i < Block::kElements / 8; ++i)
                                     tile.signs[i / 4][i % 4 * kRows + row] = block.signs[i];
                                 });
}

// Completes `kernel` with what follows from the layout.
constexpr tb_kernel describe(tb_kernel kernel) {
  kernel.weight_format = Block::kName;
  kernel.layout = "4x8";
  kernel.packed_bytes = tile_bytes<Block, Tile, kRows>;
  kernel.pack = pack;
  kernel.row_granule = kRows;
  return kernel;
}

}  // namespace tb::q1_0::layout_4x8
