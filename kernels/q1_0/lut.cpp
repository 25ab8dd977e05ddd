// Tiers: simd
//
// Q1_0 by table lookup: one byte shuffle applies four weights to a whole register of rows.
//
// Layout: rows in groups of one register's bytes, the last group padded. A Tile holds one block of
// each row of a group, transposed so that a vector is the same weight byte of every row.
// Tables: for four activations, entry i is their sum over the set bits of i, less half of their
// total (rounded down). That is half the dot product, short of a parity term that Tables carries.
// Overflow: an entry lies in -256..256 and is split as 32 * high + low, with low in -16..15 and
// high in -8..8. The eight lookups of an activation block therefore add up in signed bytes.
// Registers: eight nibble indices, shared by the tokens; two byte sums; three constants.
#include <tierbench/kernel.h>

#include "common/panels.h"
#include "common/q8_0_vectors.h"
#include "formats/q1_0.h"
#include "tiers/hot_loop.h"

namespace tb::q1_0::lut {

using namespace simd;

constexpr int kRows = kRegisterBytes;
constexpr int kQuarterRows = kRows / 4;  // the floats in a register

// Splitting the weight bytes into nibbles takes a quarter of one token's work; eight share it.
constexpr int kTileTokens = 8;
// The tables of one chunk of K, for all tokens of a tile, fill half of a 32 KiB L1.
constexpr int kChunkTables = 16;
// A panel's weights stay in L2 while the token tiles pass, and its groups amortize each table.
constexpr int kPanelRows = 1024;
// About 4.5 KiB, which covers the latency of DRAM at the speed of one core.
constexpr int kStreamAheadTiles = 256 / kRows;

using Bytes = I8<kRows>;
using Floats = F32<kRows>;

struct Tile {
  Half scales[kRows];
  uint8_t signs[Block::kElements / 8][kRows];
};

// One token's tables for one block. Those of a tile's tokens lie together, block after block.
struct alignas(32) Tables {
  int8_t entries[kSubBlocks][4][2][2][16];  // [sub-block][quad % 4][low, high][quad / 4][entry]
  float scales[kSubBlocks];
  float parity_term;
};

// A float for each row of a group.
struct RowFloats {
  Floats quarters[4];
};

// The byte of a vector that `widen_sums` turns into this row's float.
constexpr int byte_of_row(int row) {
  const int quarter = row / kQuarterRows;
  const int element = row % kQuarterRows;
  return 16 * (element / 4) + 8 * (quarter / 2) + 2 * (element % 4) + quarter % 2;
}

void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  pack_tiles<Block, Tile, kRows>(plain, rows, k, packed, [](Tile& tile, int row, Block block) {
    tile.scales[row] = block.scale;
    const int position = byte_of_row(row);
    for (int i = 0; i < Block::kElements / 8; ++i) tile.signs[i][position] = block.signs[i];
  });
}

// Fills one sub-block's tables, two quads at a time (one per lane). Returns each quad's parity.
TB_INLINE I32<32> build_tables(I8<32> codes, int8_t (&entries)[4][2][2][16]) {
  const I32<32> totals = dot_unsigned(I32<32>{}, splat<U8<32>>(1), codes);
  // The 16 makes the shift below round to nearest.
  const auto bases = as<int8_t>(splat<I32<32>>(16) - (totals >> 1));
  // Word j of a lane is entry j, or entry j + 8 with the fourth bit set.
  const auto bits_0_1 = generate<U8<32>>([](int i) { return (i % 16 / 2) >> (i % 2) & 1; });
  const auto bits_2_3 = generate<U8<32>>([](int i) { return i % 2 == 0 ? i % 16 / 8 : 0; });
  const auto fourth_bit = generate<U8<32>>([](int i) { return i % 2; });
  unroll<4>([&](auto quad) {
    const auto word = [&](I8<32> bytes, int index) {
      return lookup(bytes, generate<U8<32>>([&](int i) { return 4 * quad + 2 * index + i % 2; }));
    };
    const I16<32> start = as<int16_t>(word(bases, 0)) + madd_bytes(bits_0_1, word(codes, 0));
    const I16<32> first = start + madd_bytes(bits_2_3, word(codes, 1));
    const I16<32> second = start + madd_bytes(bits_2_3 | fourth_bit, word(codes, 1));
    store(entries[quad][0], narrow(first & 31, second & 31) - 16);
    store(entries[quad][1], narrow(first >> 5, second >> 5));
  });
  return totals & 1;
}

void fill_tables(Tables& tables, const Activations& a) {
  F32<32> parities{};
  for (int sub = 0; sub < kSubBlocks; ++sub) {
    const float scale = leading_half(a.blocks + sub);
    const I32<32> odd = build_tables(codes_of<32>(a.blocks + sub), tables.entries[sub]);
    parities = fma(splat<F32<32>>(-scale), to_floats(odd), parities);
    tables.scales[sub] = scale * (2.0F / 65536);  // entries are halved, and widened by 2^16
  }
  tables.parity_term = sum(parities);
}

void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  prepare_tiles<Activations, Tables, kTileTokens>(tokens, k, begin, end, prepared, fill_tables);
}

// 32 * high + low for every row, times 2^16: moving a word to the top needs no sign extension.
TB_INLINE RowFloats widen_sums(Bytes lows, Bytes highs) {
  const auto weights = as<uint8_t>(splat<U16<kRows>>(1 + (32 << 8)));
  const auto first = as<uint32_t>(madd_bytes(weights, interleave_low(lows, highs)));
  const auto second = as<uint32_t>(madd_bytes(weights, interleave_high(lows, highs)));
  const auto floats = [](U32<kRows> v) { return to_floats(as<int32_t>(v)); };
  return {floats(first << 16), floats(first & 0xffff0000U), floats(second << 16),
          floats(second & 0xffff0000U)};
}

TB_INLINE RowFloats look_up(const U8<kRows> (&nibbles)[8], const int8_t (&entries)[4][2][2][16]) {
  const auto found = [&](int quad, int part) {
    return lookup(repeat<kRows>(load<I8<16>>(entries[quad % 4][part][quad / 4])), nibbles[quad]);
  };
  Bytes lows = found(0, 0);
  Bytes highs = found(0, 1);
  unroll<7>([&](auto i) {
    // Summed as a tree, the lookups would need more registers than the indices leave.
    lows = pinned(lows + found(i + 1, 0));
    highs = pinned(highs + found(i + 1, 1));
  });
  return widen_sums(lows, highs);
}

// Adds one tile times `tokens` tokens to their totals. With a constant 1 all stays in registers.
template <class Count>
TB_INLINE void add_tile(const Tile& tile, const Tables* tables, Count tokens, RowFloats* totals) {
  RowFloats partial[kTileTokens];
  unroll<kSubBlocks>([&](auto sub) __attribute__((always_inline)) {
    U8<kRows> nibbles[8];
    unroll<4>([&](auto i) {
      const auto bytes = load<U16<kRows>>(tile.signs[4 * sub + i]);
      nibbles[2 * i] = as<uint8_t>(bytes & 0x0f0f);
      nibbles[2 * i + 1] = as<uint8_t>((bytes >> 4) & 0x0f0f);
    });
    for (int t = 0; t < tokens; ++t) {
      const RowFloats found = look_up(nibbles, tables[t].entries[sub]);
      const auto scale = splat<Floats>(tables[t].scales[sub]);
      unroll<4>([&](auto q) {
        const Floats before =
            sub == 0 ? splat<Floats>(tables[t].parity_term) : partial[t].quarters[q];
        const Floats after = fma(scale, found.quarters[q], before);
        if constexpr (sub + 1 < kSubBlocks) {
          partial[t].quarters[q] = after;
        } else {
          const Floats row_scales = load_halves<kRows>(tile.scales + q * kQuarterRows);
          totals[t].quarters[q] = fma(row_scales, after, totals[t].quarters[q]);
        }
      });
    }
  });
}

constexpr int kIntoL1 = 3;
constexpr int kIntoL2 = 2;

template <int kLocality>
TB_INLINE void prefetch(const void* first, size_t bytes) {
  for (size_t line = 0; line < bytes; line += 64) {
    __builtin_prefetch(static_cast<const char*>(first) + line, 0, kLocality);
  }
}

// One token uses each weight once, so it reads them as one stream and leaves the tables to L2.
TB_HOT_LOOP void stream_panel(const Tile* tile, int64_t groups, int64_t blocks,
                              const Tables* tables, RowFloats* totals) {
  for (int64_t group = 0; group < groups; ++group) {
    RowFloats total{};
    for (int64_t b = 0; b < blocks; ++b, ++tile) {
      prefetch<kIntoL1>(tile + kStreamAheadTiles, sizeof(Tile));
      add_tile(*tile, tables + b, std::integral_constant<int, 1>{}, &total);
    }
    totals[group] = total;
  }
}

// Leaves the products of `groups` row groups and one tile of tokens in totals[group][token].
TB_HOT_LOOP void multiply_panel(const Tile* panel, int64_t groups, int64_t blocks,
                                const Tables* tables, int tokens, RowFloats* totals) {
  std::fill_n(totals, groups * tokens, RowFloats{});
  const int64_t chunk = kChunkTables / tokens;
  // A whole batch's tables outgrow L2, so each group fetches its share of the next chunk's.
  const size_t share = tiles_of(kChunkTables * sizeof(Tables), static_cast<int>(groups));
  for (int64_t first = 0; first < blocks; first += chunk) {
    const int64_t last = std::min(blocks, first + chunk);
    const auto* next_tables = reinterpret_cast<const char*>(tables + last * tokens);
    for (int64_t group = 0; group < groups; ++group) {
      prefetch<kIntoL2>(next_tables + group * share, share);
      const Tile* tiles = panel + group * blocks;
      // A chunk is too short a run for the hardware prefetcher.
      const Tile* next_tiles = group + 1 < groups ? tiles + blocks : panel + chunk;
      for (int64_t b = first; b < last; ++b) {
        prefetch<kIntoL1>(next_tiles + b, sizeof(Tile));
        add_tile(tiles[b], tables + b * tokens, tokens, totals + group * tokens);
      }
    }
  }
}

size_t scratch_bytes(int64_t /*tokens*/, int64_t /*k*/) {
  return sizeof(float) * kPanelRows * kTileTokens;
}

void multiply(const tb_product* p) {
  const int64_t blocks = p->k / Block::kElements;
  auto* totals = static_cast<RowFloats*>(p->scratch);
  for (int64_t row = p->row_begin; row < p->row_end; row += kPanelRows) {
    const int64_t rows = std::min<int64_t>(kPanelRows, p->row_end - row);
    const Tile* panel = static_cast<const Tile*>(p->weights) + row / kRows * blocks;
    for (int64_t token = 0; token < p->tokens.count; token += kTileTokens) {
      const int tokens = static_cast<int>(std::min<int64_t>(kTileTokens, p->tokens.count - token));
      const Tables* tables = static_cast<const Tables*>(p->prepared) + token * blocks;
      if (tokens == 1) {
        stream_panel(panel, tiles_of(rows, kRows), blocks, tables, totals);
      } else {
        multiply_panel(panel, tiles_of(rows, kRows), blocks, tables, tokens, totals);
      }
      for (int t = 0; t < tokens; ++t) {
        float* out = p->out + (token + t) * p->out_stride + row;
        const int64_t whole = rows / kRows;
        for (int64_t g = 0; g < whole; ++g) {
          std::memcpy(out + g * kRows, &totals[g * tokens + t], sizeof(RowFloats));
        }
        std::memcpy(out + whole * kRows, &totals[whole * tokens + t], rows % kRows * sizeof(float));
      }
    }
  }
}

constexpr tb_kernel kKernel = {
    .name = "lut",
    .summary = "table lookups over transposed rows",
    .source = __FILE__,
    .weight_format = Block::kName,
    .activation_format = q8_0::Block::kName,
    .exactness = TB_REORDERED,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .priority = 5,
    .layout = kRows == 16   ? "transposed16"
              : kRows == 32 ? "transposed32"
                            : "transposed64",
    .packed_bytes = tile_bytes<Block, Tile, kRows>,
    .pack = pack,
    .prepared_bytes = tile_bytes<Block, Tables>,
    .prepare = prepare,
    .scratch_bytes = scratch_bytes,
    .multiply = multiply,
    .row_granule = kRows,
    .token_granule = kTileTokens,
    .tile_tokens = kTileTokens,
    .roof = "lookup",
    .instructions = TB_LOOKUP_INSTRUCTIONS,
};
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q1_0::lut
