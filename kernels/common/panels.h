// The loops of kernels that multiply a small tile of rows and tokens over the whole of K.
#pragma once

#include <tierbench/kernel.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tiers/vector.h"

namespace tb {

// Half of a 512 KiB L2. The other half is left to the activations and the output.
inline constexpr int64_t kPanelBytes = int64_t{256} * 1024;

// Calls body(integral_constant<int, min(count, kMost)>).
template <int kMost, class Body>
void with_constant_count(int64_t count, Body body) {
  if constexpr (kMost > 1) {
    if (count < kMost) {
      with_constant_count<kMost - 1>(count, body);
      return;
    }
  }
  body(std::integral_constant<int, kMost>{});
}

// Calls tile(first row, first token, tokens) for every tile of the product, `tokens` being a
// constant. A panel of rows stays in L2 while all the tokens pass over it.
template <int kTileRows, int kTileTokens, class Block, class Tile>
void for_each_tile(const tb_product& p, Tile tile) {
  const int64_t row_bytes = p.k / Block::kElements * int64_t{sizeof(Block)};
  const int64_t panel_rows =
      std::max<int64_t>(1, kPanelBytes / (kTileRows * row_bytes)) * kTileRows;
  for (int64_t first = p.row_begin; first < p.row_end; first += panel_rows) {
    const int64_t last = std::min(p.row_end, first + panel_rows);
    for (int64_t token = 0; token < p.tokens.count; token += kTileTokens) {
      with_constant_count<kTileTokens>(p.tokens.count - token, [&](auto tokens) {
        for (int64_t row = first; row < last; row += kTileRows) tile(row, token, tokens);
      });
    }
  }
}

// Register by register. GCC 12 would copy 64 bytes with one 512-bit move, also in a 256-bit tier.
template <class T>
TB_INLINE void copy_bytes(void* target, const T& source) {
  constexpr size_t kPiece = std::min<size_t>(sizeof(T), simd::kRegisterBytes);
  static_assert(sizeof(T) % kPiece == 0);
#pragma GCC unroll 16
  for (size_t at = 0; at < sizeof(T); at += kPiece) {
    std::memcpy(static_cast<char*>(target) + at, reinterpret_cast<const char*>(&source) + at,
                kPiece);
  }
}

// Stores one token's results for the tile that starts at `row`, without those of padding rows.
template <int kTileRows>
void store_rows(const tb_product& p, int64_t row, int64_t token,
                const float (&results)[kTileRows]) {
  float* out = p.out + token * p.out_stride + row;
  if (p.row_end - row >= kTileRows) {
    copy_bytes(out, results);
  } else {
    std::memcpy(out, results, (p.row_end - row) * sizeof(float));
  }
}

constexpr int64_t tiles_of(int64_t rows, int tile_rows) {
  return (rows + tile_rows - 1) / tile_rows;
}

// The size of what pack_tiles makes of `count` rows, or prepare_tiles of `count` tokens.
template <class Block, class Tile, int kTileRows = 1>
size_t tile_bytes(int64_t count, int64_t k) {
  return tiles_of(count, kTileRows) * (k / Block::kElements) * sizeof(Tile);
}

// Packs each group of rows as one Tile per block, through put(tile, row of the group, block).
// The last group is padded with blocks of zeros.
template <class Block, class Tile, int kTileRows, class Put>
void pack_tiles(const void* plain, int64_t rows, int64_t k, void* packed, Put put) {
  const int64_t blocks = k / Block::kElements;
  const auto* source = static_cast<const Block*>(plain);
  auto* tile = static_cast<Tile*>(packed);
  for (int64_t first = 0; first < rows; first += kTileRows) {
    for (int64_t b = 0; b < blocks; ++b, ++tile) {
      for (int row = 0; row < kTileRows; ++row) {
        put(*tile, row, first + row < rows ? source[(first + row) * blocks + b] : Block{});
      }
    }
  }
}

// Makes a Prepared of each block of tokens [begin, end), through fill(prepared, block). Those of a
// tile's tokens lie together, block after block. The last tile may have fewer tokens.
template <class Block, class Prepared, int kTileTokens, class Fill>
void prepare_tiles(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared,
                   Fill fill) {
  const int64_t blocks = k / Block::kElements;
  for (int64_t t = begin; t < end; ++t) {
    const int64_t first = t - t % kTileTokens;
    const int64_t stride = std::min<int64_t>(kTileTokens, tokens.count - first);
    const auto* source = static_cast<const Block*>(tokens.quantized[t]);
    Prepared* target = static_cast<Prepared*>(prepared) + first * blocks + (t - first);
    for (int64_t b = 0; b < blocks; ++b) fill(target[b * stride], source[b]);
  }
}

}  // namespace tb
