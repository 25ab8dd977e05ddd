// Tiers: avx512bw avx512vnni
//
// Q1_0 by word lookups: one vpermw applies five weights to 32 rows, and one vpermi2w six.
//
// Layout: rows in groups of 64, the last group padded. A Tile holds one block of each row of a
// group, transposed so that a vector is the same 16 weights of 32 rows.
// Tables: a word's bits are fields of six, five and five. An entry is twice the sum of the
// activations under its set bits; the first table of 32 activations has their total taken off.
// Overflow: any sum of entries lies within twice 32 * 128.
// Registers: for two groups and two tokens, 8 sums of words and 16 of floats; four indices; two
// tables.
#include <tierbench/kernel.h>

#include "common/panels.h"
#include "common/q8_0_vectors.h"
#include "common/streams.h"
#include "formats/q1_0.h"
#include "tiers/hot_loop.h"
#include "tiers/permute.h"
#include "tiers/x86/word_tables.h"

namespace tb::q1_0::word_lut {

using namespace simd;
using Words = I16<64>;
using Floats = F32<64>;

// The tile follows from the registers, above.
constexpr int kVectors = 2;
constexpr int kRows = 32 * kVectors;
constexpr int kTileTokens = 2;
// A panel of weights shares a 1 MiB L2 with the tables of two tiles of tokens.
constexpr int64_t kWeightBytes = 2 * kPanelBytes;
// As panel/tuning.h has them for two streams.
constexpr streams::Ahead kNear = {.into_l1 = 1024, .into_l2 = 8192};
constexpr streams::Ahead kFar = {.into_l1 = 4096};

struct Tile {
  uint16_t signs[2 * kSubBlocks][kRows];
  Half scales[kRows];
};

// For 16 activations.
struct WordTables {
  Words six[2];
  Words five[2];
};

// One token's tables for one block. Those of a tile's tokens lie together, block after block.
struct Tables {
  WordTables words[2 * kSubBlocks];
  float scales[kSubBlocks];
};

// A float for each row of a group.
struct RowFloats {
  Floats quarters[2 * kVectors];
};

void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  pack_tiles<Block, Tile, kRows>(plain, rows, k, packed, [](Tile& tile, int row, Block block) {
    tile.scales[row] = block.scale;
    // A vector's even words become one register of floats, and its odd words the next.
    const int word = row / 32 * 32 + row % 16 * 2 + row / 16 % 2;
    for (int i = 0; i < 2 * kSubBlocks; ++i)
      std::memcpy(&tile.signs[i][word], block.signs + 2 * i, 2);
  });
}

// Twice activation kIndex of each lane in the entries that have bit kBit, and with kBits = 2
// likewise the next.
template <int kIndex, int kBit, int kBits>
TB_INLINE Words under_bits(I8<64> codes) {
  const auto pair = generate<U8<64>>([](int i) { return kIndex + i % kBits; });
  const auto twos =
      generate<U8<64>>([](int i) { return i % 2 < kBits ? 2 * (i / 2 >> (kBit + i % 2) & 1) : 0; });
  return madd_bytes(twos, lookup(codes, pair));
}

template <int kFirst>
TB_INLINE Words table_of_five(I8<64> codes) {
  return under_bits<kFirst, 0, 2>(codes) + under_bits<kFirst + 2, 2, 2>(codes) +
         under_bits<kFirst + 4, 4, 1>(codes);
}

void fill_tables(Tables& tables, const Activations& a) {
  for (int sub = 0; sub < kSubBlocks; ++sub) {
    const I8<32> all = codes_of<32>(a.blocks + sub);
    const auto total = static_cast<int16_t>(sum(dot_unsigned(I32<32>{}, splat<U8<32>>(1), all)));
    unroll<2>([&](auto half) {
      const auto codes = repeat<64>(load<I8<16>>(a.blocks[sub].codes + 16 * half));
      WordTables& word = tables.words[2 * sub + half];
      const Words first = table_of_five<0>(codes) - splat<Words>(half == 0 ? total : int16_t{0});
      word.six[0] = first;
      word.six[1] = first + madd_bytes(splat<U8<64>>(1), lookup(codes, splat<U8<64>>(5)));
      word.five[0] = table_of_five<6>(codes);
      word.five[1] = table_of_five<11>(codes);
    });
    tables.scales[sub] = leading_half(a.blocks + sub) / 65536;  // sums are widened by 2^16
  }
}

void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  prepare_tiles<Activations, Tables, kTileTokens>(tokens, k, begin, end, prepared, fill_tables);
}

// The dot products of sub-block kSub, for the kCount vectors of rows of kCount / kVectors tiles.
template <streams::Ahead kAhead, int kSub, int kTokens, int kCount>
TB_INLINE void look_up(Words (&sums)[kTokens][kCount], const Tile* const* tiles,
                       const Tables* tables) {
  unroll<2>([&](auto half) __attribute__((always_inline)) {
    constexpr int kWord = 2 * kSub + half;
    U16<64> bits[kCount];
    unroll<kCount>([&](auto v) __attribute__((always_inline)) {
      const auto& signs = tiles[v / kVectors]->signs[kWord];
      if constexpr (v % kVectors == 0) streams::fetch_ahead_of<kAhead.into_l2 != 0>(signs, kAhead);
      bits[v] = pinned(load<U16<64>>(signs + v % kVectors * 32));
    });
    unroll<kTokens>([&](auto t) __attribute__((always_inline)) {
      const Words first = pinned(tables[t].words[kWord].six[0]);
      const Words second = pinned(tables[t].words[kWord].six[1]);
      unroll<kCount>([&](auto v) {
        const Words found = lookup_words(first, second, bits[v]);
        sums[t][v] = pinned(kWord % 2 == 0 ? found : sums[t][v] + found);
      });
    });
    unroll<2>([&](auto field) __attribute__((always_inline)) {
      unroll<kCount>([&](auto v) { bits[v] = pinned(bits[v] >> (6 - int{field})); });
      unroll<kTokens>([&](auto t) __attribute__((always_inline)) {
        const Words table = pinned(tables[t].words[kWord].five[field]);
        unroll<kCount>(
            [&](auto v) { sums[t][v] = pinned(sums[t][v] + lookup_words(table, bits[v])); });
      });
    });
  });
}

// Adds one block of kGroups groups times kTokens tokens to totals[group][token].
template <streams::Ahead kAhead, int kGroups, int kTokens>
TB_INLINE void add_block(RowFloats* totals, const Tile* const* tiles, const Tables* tables) {
  constexpr int kCount = kGroups * kVectors;
  Floats partial[kTokens][2 * kCount];
  unroll<kSubBlocks>([&](auto sub) __attribute__((always_inline)) {
    constexpr int kSub = sub;
    Words sums[kTokens][kCount];
    look_up<kAhead, kSub>(sums, tiles, tables);
    unroll<kTokens * 2 * kCount>([&](auto i) __attribute__((always_inline)) {
      constexpr int kToken = i / (2 * kCount);
      constexpr int kQuarter = i % (2 * kCount);
      // Moving a word to the top needs no sign extension.
      const auto pairs = as<uint32_t>(sums[kToken][kQuarter / 2]);
      const Floats dots =
          to_floats(as<int32_t>(kQuarter % 2 == 0 ? pairs << 16 : pairs & 0xffff0000U));
      const auto scale = splat<Floats>(tables[kToken].scales[kSub]);
      Floats& sum = partial[kToken][kQuarter];
      sum = pinned(kSub == 0 ? scale * dots : fma(scale, dots, sum));
    });
  });
  unroll<2 * kCount>([&](auto i) __attribute__((always_inline)) {
    constexpr int kGroup = i / (2 * kVectors);
    constexpr int kQuarter = i % (2 * kVectors);
    if constexpr (kQuarter == 0)
      streams::fetch_ahead_of<kAhead.into_l2 != 0>(tiles[kGroup]->scales, kAhead);
    const Floats scales = load_halves<64>(tiles[kGroup]->scales + 16 * kQuarter);
    unroll<kTokens>([&](auto t) {
      Floats& total = totals[kGroup * kTokens + t].quarters[kQuarter];
      total = fma(scales, partial[t][i], total);
    });
  });
}

// Multiplies kGroups groups, `stride` groups apart, by kTokens tokens, over the whole of K. `next`
// fetches `lines` lines for each block.
template <streams::Ahead kAhead, int kGroups, int kTokens>
TB_HOT_LOOP void multiply_tile(const tb_product& p, int64_t group, int64_t stride, int64_t token,
                               const char*& next, int64_t lines) {
  const int64_t blocks = p.k / Block::kElements;
  const Tile* tiles[kGroups];
  unroll<kGroups>([&](auto g) {
    tiles[g] = static_cast<const Tile*>(p.weights) + (group + g * stride) * blocks;
  });
  const auto* tables = static_cast<const Tables*>(p.prepared) + token * blocks;
  RowFloats totals[kGroups * kTokens] = {};
  for (int64_t b = 0; b < blocks; ++b) {
    for (int64_t line = 0; line < lines; ++line, next += 64) __builtin_prefetch(next, 0, 2);
    add_block<kAhead, kGroups, kTokens>(totals, tiles, tables + b * kTokens);
    unroll<kGroups>([&](auto g) { ++tiles[g]; });
  }
  unroll<kGroups * kTokens>([&](auto i) {
    float results[kRows];
    std::memcpy(results, totals + i, sizeof results);
    store_rows(p, (group + i / kTokens * stride) * kRows, token + i % kTokens, results);
  });
}

// Groups [first, end) as two streams. A batch's tables outgrow L2, so the next tile's are fetched.
template <streams::Ahead kAhead, int kTokens>
void multiply_panel(const tb_product& p, int64_t first, int64_t end, int64_t token) {
  const int64_t each = (end - first) / 2;
  const auto* next =
      static_cast<const char*>(p.prepared) + tile_bytes<Block, Tables>(token + kTokens, p.k);
  const bool has_next = each > 0 && token + kTokens < p.tokens.count;
  const int64_t lines =
      has_next ? tiles_of(kTileTokens * sizeof(Tables) / 64, static_cast<int>(each)) : 0;
  for (int64_t group = first; group < first + each; ++group) {
    multiply_tile<kAhead, 2, kTokens>(p, group, each, token, next, lines);
  }
  if (first + 2 * each < end) multiply_tile<kAhead, 1, kTokens>(p, end - 1, 0, token, next, 0);
}

template <streams::Ahead kAhead>
void multiply(const tb_product* p) {
  const int64_t end = tiles_of(p->row_end, kRows);
  const auto pair_bytes =
      static_cast<int64_t>(tile_bytes<Block, Tile, kRows>(int64_t{2} * kRows, p->k));
  const int64_t groups =
      p->tokens.count <= kTileTokens ? end : 2 * std::max<int64_t>(1, kWeightBytes / pair_bytes);
  for (int64_t first = p->row_begin / kRows; first < end; first += groups) {
    for (int64_t token = 0; token < p->tokens.count; token += kTileTokens) {
      with_constant_count<kTileTokens>(p->tokens.count - token, [&](auto tokens) {
        multiply_panel<kAhead, tokens>(*p, first, std::min(end, first + groups), token);
      });
    }
  }
}

constexpr tb_kernel kKernel = {
    .name = "word-lut",
    .summary = "word lookups of five and six weights over transposed rows",
    .source = __FILE__,
    .weight_format = Block::kName,
    .activation_format = q8_0::Block::kName,
    .exactness = TB_REORDERED,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .priority = 6,
    .layout = "words64",
    .packed_bytes = tile_bytes<Block, Tile, kRows>,
    .pack = pack,
    .prepared_bytes = tile_bytes<Block, Tables>,
    .prepare = prepare,
    .multiply = multiply<kNear>,
    .row_granule = kRows,
    .token_granule = kTileTokens,
    .tile_tokens = kTileTokens,
    .roof = "word_lookup",
    .instructions = TB_WORD_LOOKUP_INSTRUCTIONS,
};
TB_REGISTER_KERNEL(kKernel);

constexpr tb_kernel kFarKernel = [] {
  tb_kernel kernel = kKernel;
  kernel.name = "word-lut-far";
  kernel.summary = "word-lut, fetched far ahead into L1";
  kernel.priority = 0;
  kernel.multiply = multiply<kFar>;
  return kernel;
}();
TB_REGISTER_KERNEL(kFarKernel);

}  // namespace tb::q1_0::word_lut
