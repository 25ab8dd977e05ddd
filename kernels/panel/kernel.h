// The panel kernels: outer products of a group of rows and a tile of tokens, for any format.
//
// Layout: rows in groups of kRows, the last group padded. A Tile holds one block of each row of a
// group: its scales, then its codes in bit planes, with the rows alternating every four bytes.
// Overflow: Codes::chain_fits, which is checked when the kernel is compiled.
// Registers: see panel/register_tile.h.
#pragma once

#include "panel/group_scales.h"
#include "panel/multiply.h"
#include "panel/one_scale.h"

namespace tb::panel {

// Beside vpdpbusd, decoding runs on ports that would be idle, so unpacking seldom pays.
constexpr int unpack_from(int tokens, int with_vnni = kNever) {
#if defined(__aarch64__)
  static_cast<void>(with_vnni);
  return tokens;
#else
  return kHasByteDot ? with_vnni : tokens;
#endif
}

template <class Scheme>
struct Routines {
  using Block = typename Scheme::Block;
  using Token = typename Scheme::Token;

  static void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
    pack_tiles<Block, Tile<Scheme>, kRows>(plain, rows, k, packed,
                                           [](Tile<Scheme>& tile, int row, const Block& block) {
                                             int8_t codes[Block::kElements];
                                             Scheme::put(tile.scales, row, block, codes);
                                             put_codes(tile, row, codes);
                                           });
  }

  static void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
    using Activations = typename Scheme::Activations;
    prepare_tiles<Activations, Token, Scheme::kTileTokens>(
        tokens, k, begin, end, prepared,
        [](Token& token, const Activations& a) { Scheme::fill(token, a); });
  }

  template <int kUnpackFrom>
  static size_t scratch_bytes(int64_t tokens, int64_t k) {
    if (tokens < kUnpackFrom) return 0;
    return Product<Scheme>::panel_groups(tokens, k) * (k / Block::kElements) *
           sizeof(Tile<Scheme, 8>);
  }
};

// Such as "panel16w": the rows of a group, and the initial of the method that fixes their bytes.
template <class Method>
inline constexpr char kLayout[] = {
    'p', 'a', 'n', 'e', 'l', '0' + kRows / 10, '0' + kRows % 10, Method::kInitial, '\0'};

inline constexpr int32_t kPriority = 6;  // unless the format gives another

template <class Scheme, Tuning kTuning>
constexpr tb_kernel tuned_kernel(tb_kernel described) {
  constexpr int kUnpackFrom = kTuning.unpack_from;
  using Method = typename Scheme::Method;
  using Code = Routines<Scheme>;
  static_assert(Scheme::chain_fits(Scheme::kChainRuns));
  const bool takes_minus_128 =
      Method::kTakesMinus128 && Scheme::chain_fits(Scheme::kChainRuns, -128);
  described.weight_format = Scheme::Block::kName;
  described.activation_format = Scheme::Activations::kName;
  described.exactness = TB_REORDERED;
  described.flags =
      TB_ACCEPTS_WEIGHT_MINUS_128 | (takes_minus_128 ? TB_ACCEPTS_ACTIVATION_MINUS_128 : 0);
  described.layout = kLayout<Method>;
  described.packed_bytes = tile_bytes<typename Scheme::Block, Tile<Scheme>, kRows>;
  described.pack = Code::pack;
  described.prepared_bytes = tile_bytes<typename Scheme::Block, typename Scheme::Token>;
  described.prepare = Code::prepare;
  described.scratch_bytes =
      kUnpackFrom == kNever ? nullptr : Code::template scratch_bytes<kUnpackFrom>;
  described.multiply = Product<Scheme>::template multiply<kTuning>;
  described.row_granule = kRows;
  described.token_granule = Scheme::kTileTokens;
  described.tile_tokens = kUnpackFrom == kNever ? Scheme::kTileTokens : kUnpackFrom;
  described.roof = Method::kRoof;
  described.instructions = Method::kInstructions;
  return described;
}

constexpr tb_kernel named_near(const char* source, int32_t priority) {
  return {.name = "panel",
          .summary = "outer products of a group of rows and a tile of tokens",
          .source = source,
          .priority = priority};
}

// Only a measurement makes it `best`.
constexpr tb_kernel named_far(const char* source) {
  return {.name = "panel-far",
          .summary = "panel, with few streams that are fetched far ahead",
          .source = source};
}

}  // namespace tb::panel

// `make` is tuned_kernel or float_kernel. The far tuning is for the tiers from AVX2 up.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TB_REGISTER_TUNING(object, make, Scheme, tuning, described) \
  constexpr tb_kernel object = make<Scheme, tuning>(described);     \
  TB_REGISTER_KERNEL(object)
// NOLINTEND(bugprone-macro-parentheses)
#ifdef __AVX2__
#define TB_REGISTER_FAR TB_REGISTER_TUNING
#else
#define TB_REGISTER_FAR(...) static_assert(true)
#endif
#define TB_REGISTER_TUNINGS(make, Scheme, bits, unpack_from, priority)           \
  TB_REGISTER_TUNING(kNear, make, Scheme, panel::near_tuning(bits, unpack_from), \
                     panel::named_near(__FILE__, priority));                     \
  TB_REGISTER_FAR(kFar, make, Scheme, panel::far_tuning(bits, unpack_from),      \
                  panel::named_far(__FILE__))

#define TB_REGISTER_PANELS(Scheme, unpack_from, priority) \
  TB_REGISTER_TUNINGS(panel::tuned_kernel, Scheme, Scheme::kBits, unpack_from, priority)
