// Tiers: simd
//
// Q8_0 as an outer product: a register tile of rows times tokens, with one element for each row.
// A scale is applied once per block and result, not once per four products.
//
// Layout: rows in groups of kRows, the last group padded. A Tile holds one block of each row of a
// group, with the rows alternating every kRun codes.
// Overflow: two products of at most 128 * 127 fit the int16 of vpmaddubsw; a block's sum is int32.
// Registers: half of them hold the integer sums; then a run of weights, two broadcasts, a constant
// and a temporary. The float totals, touched once per block, may live on the stack.
#include "common/panels.h"
#include "common/q8_0_vectors.h"
#include "common/streams.h"
#include "tiers/hot_loop.h"
#include "tiers/outer_product.h"

namespace tb::q8_0::r4_outer {

using namespace simd;
using outer::kRun;

// Four tokens per weight load keep the weights' traffic from L2 under 16 bytes a cycle.
constexpr int kTileTokens = 4;
// The sums take half of the registers.
constexpr int kVectors = kRegisters / 2 / kTileTokens;
constexpr int kVectorRows = kRegisterBytes / 4;
constexpr int kRows = kVectors * kVectorRows;
// About what one core streams from DRAM during one access's latency.
constexpr int kPrefetchBytes = 2048;

using Floats = F32<kRegisterBytes>;

struct Tile {
  Half scales[kRows];
  int8_t codes[Block::kElements / kRun][kRows][kRun];
};

// One block of one token. Those of a tile's tokens lie together, block after block.
struct Token {
  outer::TokenCodes codes;
  float scale;
};

void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  pack_tiles<Block, Tile, kRows>(plain, rows, k, packed, [](Tile& tile, int row, Block block) {
    tile.scales[row] = block.scale;
    store(block.codes, load<U8<32>>(block.codes) ^ outer::kWeightBias);
    for (int i = 0; i < Block::kElements; i += kRun) {
      std::memcpy(tile.codes[i / kRun][row], block.codes + i, kRun);
    }
  });
}

void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  prepare_tiles<Block, Token, kTileTokens>(tokens, k, begin, end, prepared,
                                           [](Token& token, const Block& a) {
                                             token.codes.fill(codes_of<32>(&a));
                                             token.scale = leading_half(&a);
                                           });
}

template <int kTokens>
TB_INLINE void add_tile(Floats (&totals)[kTokens][kVectors], const Tile& tile, const Token* a) {
  streams::fetch_ahead_of<false>(tile, {.into_l1 = kPrefetchBytes});
  I32<kRegisterBytes> sums[kTokens][kVectors];
  outer::block_products(sums, reinterpret_cast<const int8_t*>(&tile.codes), a);
  unroll<kVectors>([&](auto v) {
    const Floats row_scales = load_halves<kRegisterBytes>(tile.scales + v * kVectorRows);
    unroll<kTokens>([&](auto t) {
      totals[t][v] = fma(row_scales * a[t].scale, to_floats(sums[t][v]), totals[t][v]);
    });
  });
}

template <int kTokens>
TB_HOT_LOOP void multiply_tile(const tb_product& p, int64_t row, int64_t token) {
  const int64_t blocks = p.k / Block::kElements;
  const Tile* w = static_cast<const Tile*>(p.weights) + row / kRows * blocks;
  const Token* a = static_cast<const Token*>(p.prepared) + token * blocks;
  Floats totals[kTokens][kVectors] = {};
  for (const Tile* const end = w + blocks; w != end; ++w, a += kTokens) add_tile(totals, *w, a);
  unroll<kTokens>([&](auto t) {
    float results[kRows];
    unroll<kVectors>([&](auto v) { store(results + v * kVectorRows, totals[t][v]); });
    store_rows(p, row, token + t, results);
  });
}

void multiply(const tb_product* p) {
  for_each_tile<kRows, kTileTokens, Block>(
      *p, [&](int64_t row, int64_t token, auto tokens) { multiply_tile<tokens>(*p, row, token); });
}

// Such as "outer16s4": the rows of a group, signed or unsigned weights, and the run.
constexpr char kLayout[] = {'o',
                            'u',
                            't',
                            'e',
                            'r',
                            '0' + kRows / 10,
                            '0' + kRows % 10,
                            outer::kWeightBias != 0 ? 'u' : 's',
                            '0' + kRun,
                            '\0'};

constexpr tb_kernel kKernel = {
    .name = "r4-outer",
    .summary = "an outer product of rows and tokens, one element per row",
    .source = __FILE__,
    .weight_format = Block::kName,
    .activation_format = Block::kName,
    .exactness = TB_REORDERED,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128 | (kHasByteDot ? TB_ACCEPTS_WEIGHT_MINUS_128 : 0),
    .priority = 3,
    .layout = kLayout,
    .packed_bytes = tile_bytes<Block, Tile, kRows>,
    .pack = pack,
    .prepared_bytes = tile_bytes<Block, Token>,
    .prepare = prepare,
    .multiply = multiply,
    .row_granule = kRows,
    .token_granule = kTileTokens,
    .tile_tokens = kTileTokens,
    .roof = outer::kRoof,
    .instructions = outer::kInstructions,
};
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q8_0::r4_outer
