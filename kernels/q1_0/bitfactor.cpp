// Tiers: simd
//
// Q1_0 without expanding bits to masks. Bit q of a byte is masked where it stands, which leaves 0
// or 2^q, and multiplies its activation. The activations are reordered so that 32-bit element q
// meets only bit q, and so sums to 2^q times its share of P, the activations over set bits. With Z
// the sum of all 128, a block's product is 2 P - Z. That needs one activation scale per block.
// Each element's shift by q at the end of a block is folded into its float scale.
//
// Layout: "4x8".
// Overflow: two products of 128 * -128 just fit the int16 of vpmaddubsw, which is widened at once.
// Registers: a Tile's signs and scales; one row's masked bits, which the tokens share; one integer
// sum; the constants. The float totals, touched once per block, may live on the stack.
#include "common/q8_0_vectors.h"
#include "formats/q8_0_g128.h"
#include "q1_0/layout_4x8.h"
#include "tiers/digits.h"
#include "tiers/group_sums.h"
#include "tiers/hot_loop.h"

namespace tb::q1_0::bitfactor {

using namespace layout_4x8;
using namespace simd;

// Masking takes two instructions for every one to three of a token's; four tokens share them.
constexpr int kTileTokens = 4;
constexpr int kSteps = Block::kElements / kWidth;

// One block of one token. Those of a tile's tokens lie together, block after block.
struct Token {
  int8_t codes[kSubBlocks][8][4];  // [sub-block][bit][byte]
  int32_t start[kWidth / 4];       // -Z in the element of bit 1, whose sum already counts twice
  float scales[kWidth / 4];        // the scale times 2 / 2^q
};

// Where the dot product reads bytes as signed, bit 7 is worth -128.
constexpr float worth_of_bit(int bit) {
  return static_cast<float>(kDotReadsSigned && bit == 7 ? -128 : 1 << bit);
}

// From [byte][bit] to [bit][byte].
TB_INLINE void store_by_bit(int8_t (&target)[8][4], I8<32> codes) {
  const auto pairs =
      as<int16_t>(lookup(codes, generate<U8<32>>([](int i) { return i % 16 / 2 + i % 2 * 8; })));
  store(&target,
        concat(interleave_low(low(pairs), high(pairs)), interleave_high(low(pairs), high(pairs))));
}

TB_INLINE void fill_token(Token& token, const q8_0_g128::Block& a) {
  I32<32> totals{};
  for (int sub = 0; sub < kSubBlocks; ++sub) {
    const I8<32> codes = codes_of<32>(a.parts + sub);
    store_by_bit(token.codes[sub], codes);
    totals = dot_unsigned(totals, splat<U8<32>>(1), codes);
  }
  store(token.start, generate<I32<kWidth>>([](int i) { return i == 1 ? -1 : 0; }) & -sum(totals));
  store(token.scales,
        generate<F32<kWidth>>([](int i) { return 2 / worth_of_bit(i % 8); }) * leading_half(&a));
}

void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  prepare_tiles<q8_0_g128::Block, Token, kTileTokens>(
      tokens, k, begin, end, prepared,
      [](Token& token, const q8_0_g128::Block& a) { fill_token(token, a); });
}

// A Tile in registers. Each lane holds the signs of its sub-block, and the four scales.
struct Weights {
  TB_INLINE explicit Weights(const Tile& tile) : scales(repeat_four_halves<kWidth>(tile.scales)) {
    unroll<kSteps>([&](auto step) {
      // Pinned, or Clang shuffles one lane for each row and then repeats it.
      signs[step] = pinned(per_block<kWidth>(
          [&](int b) { return repeat<32>(load<U8<16>>(tile.signs[step * kWidth / 32 + b])); }));
    });
  }

  U8<kWidth> signs[kSteps];
  F32<kWidth> scales;
};

// A row's four bytes of a sub-block in every element, with only bit q left in element q.
template <int kRow>
TB_INLINE U8<kWidth> masked_bits(U8<kWidth> signs) {
  const auto bytes =
      lookup(signs, generate<U8<kWidth>>([](int i) { return i % 4 * kRows + kRow; }));
  return bytes & generate<U8<kWidth>>([](int i) { return 1 << (i % 32 / 4); });
}

template <int kRow, int kTokens>
TB_INLINE void add_row(F32<kWidth> (&totals)[kTokens][kRows], const Weights& w, const Token* a) {
  U8<kWidth> bits[kSteps];
  unroll<kSteps>([&](auto step) { bits[step] = masked_bits<kRow>(w.signs[step]); });
  const F32<kWidth> row_scale = splat_in_lanes<kRow>(w.scales);
  unroll<kTokens>([&](auto t) {
    auto sums = load<I32<kWidth>>(a[t].start);
    unroll<kSteps>([&](auto step) {
      sums = dot_unsigned(sums, bits[step], load<I8<kWidth>>(a[t].codes + step * kWidth / 32));
    });
    totals[t][kRow] =
        pinned(fma(row_scale * load<F32<kWidth>>(a[t].scales), to_floats(sums), totals[t][kRow]));
  });
}

template <int kTokens>
TB_HOT_LOOP void multiply_tile(const tb_product& p, int64_t row, int64_t token) {
  const int64_t blocks = p.k / Block::kElements;
  const Tile* w = tiles_from(p, row);
  const Token* a = static_cast<const Token*>(p.prepared) + token * blocks;
  F32<kWidth> totals[kTokens][kRows] = {};
  for (const Tile* const end = w + blocks; w != end; ++w, a += kTokens) {
    const Weights weights(*w);
    unroll<kRows>([&](auto r) __attribute__((always_inline)) { add_row<r>(totals, weights, a); });
  }
  unroll<kTokens>([&](auto t) {
    F32<16> folded[kRows];
    unroll<kRows>([&](auto r) { folded[r] = fold_to<16>(totals[t][r]); });
    float results[kRows];
    store(results, simd::totals(folded));
    store_rows(p, row, token + t, results);
  });
}

void multiply(const tb_product* p) {
  for_each_tile<kRows, kTileTokens, Block>(
      *p, [&](int64_t row, int64_t token, auto tokens) { multiply_tile<tokens>(*p, row, token); });
}

constexpr tb_kernel kKernel = describe({
    .name = "bitfactor",
    .summary = "bits masked where they stand, one activation scale per 128",
    .source = __FILE__,
    .activation_format = q8_0_g128::Block::kName,
    .exactness = TB_REQUANTIZED,
    .flags = kDotReadsSigned && !kExactSignedDot ? 0 : TB_ACCEPTS_ACTIVATION_MINUS_128,
    .prepared_bytes = tile_bytes<Block, Token>,
    .prepare = prepare,
    .multiply = multiply,
    .token_granule = kTileTokens,
    .tile_tokens = kTileTokens,
    .roof = "unsigned_dot",
    .instructions = TB_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q1_0::bitfactor
