// The matrix routine of the panel kernels. It takes one of three paths, by the number of tokens.
#pragma once

#include "common/panels.h"
#include "panel/codes.h"
#include "tiers/hot_loop.h"

namespace tb::panel {

inline constexpr int kNever = INT32_MAX;

// A row of floats may end in a padded block.
template <class Scheme>
constexpr int64_t blocks_of(int64_t k) {
  return tiles_of(k, Scheme::Block::kElements);
}

// Multiplies kGroups groups of rows, `stride` groups apart, by kTokens tokens, over the whole of K.
template <class Scheme, int kGroups, int kTokens, int kBits>
TB_HOT_LOOP void multiply_tile(const tb_product& p, const Tile<Scheme, kBits>* tiles, int64_t group,
                               int64_t stride, int64_t token, streams::Trickle& next) {
  using Token = typename Scheme::Token;
  using In = Operands<Tile<Scheme, kBits>, Token, kGroups, kTokens>;
  const int64_t blocks = blocks_of<Scheme>(p.k);
  In in{.tokens = static_cast<const Token*>(p.prepared) + token * blocks, .next = next};
  unroll<kGroups>([&](auto g) { in.tiles[g] = tiles + g * stride * blocks; });

  typename In::template PerRegister<Floats> totals = {};
  for (int64_t b = 0; b < blocks; ++b, in.tokens += kTokens) {
    if constexpr (requires { tiles->scales; }) {
      unroll<kGroups>(
          [&](auto g) __attribute__((always_inline)) { in.fetch_ahead_of(in.tiles[g]->scales); });
    }
    Scheme::add_block(totals, in);
    unroll<kGroups>([&](auto g) { ++in.tiles[g]; });
  }
  next = in.next;
#pragma GCC unroll 16
  for (int i = 0; i < kGroups * kTokens; ++i) {
    float results[kRows];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v)
      store(results + v * kVectorRows, totals[i / kTokens][i % kTokens][v]);
    store_rows(p, (group + i / kTokens * stride) * kRows, token + i % kTokens, results);
  }
}

template <class Scheme>
class Product {
 public:
  static constexpr int kTileTokens = Scheme::kTileTokens;
  using Packed = Tile<Scheme>;
  using Unpacked = Tile<Scheme, 8>;

  explicit Product(const tb_product& p)
      : p_(p),
        blocks_(blocks_of<Scheme>(p.k)),
        first_(p.row_begin / kRows),
        end_(tiles_of(p.row_end, kRows)) {}

  // Weights are unpacked to bytes once for a call with at least kUnpackFrom tokens.
  template <int kUnpackFrom>
  static void multiply(const tb_product* p) {
    Product product(*p);
    if (p->tokens.count == 1) {
      product.template stream<1>();
    } else if (p->tokens.count == 2) {
      product.template stream<2>();
    } else if (p->tokens.count < kUnpackFrom) {
      product.template by_panels<false>();
    } else {
      product.template by_panels<kUnpackFrom != kNever>();
    }
  }

  // A panel's groups stay in L2 while all the tokens pass. Few tokens stay there themselves.
  static int64_t panel_groups(int64_t tokens, int64_t k) {
    const int64_t group_bytes = blocks_of<Scheme>(k) * int64_t{sizeof(Unpacked)};
    return std::max<int64_t>(1, std::min(kPanelBytes / group_bytes, tokens / 16));
  }

  // With one or two tokens memory sets the pace, and there are registers for several streams.
  template <int kTokens>
  void stream() {
    constexpr int kGroups = streams::count_for(kTokens);
    const int64_t each = (end_ - first_) / kGroups;
    for (int64_t group = first_; group < first_ + each; ++group) {
      multiply_tile<Scheme, kGroups, kTokens>(p_, packed(group), group, each, 0, next_);
    }
    first_ += each * kGroups;
    by_panels<false>();
  }

  // The next panel arrives while the tiles of tokens pass over this one.
  template <bool kUnpack>
  void by_panels() {
    const int64_t groups = panel_groups(p_.tokens.count, p_.k);
    const int64_t passes = tiles_of(p_.tokens.count, kTileTokens);
    const int64_t read = passes * int64_t{kUnpack ? sizeof(Unpacked) : sizeof(Packed)};
    next_.bytes_per_line = (64 * int64_t{sizeof(Packed)} + read - 1) / read;
    for (int64_t first = first_; first < end_; first += groups) {
      const int64_t end = std::min(end_, first + groups);
      next_.at = passes > 1 ? reinterpret_cast<const char*>(packed(end))
                            : reinterpret_cast<const char*>(packed(first)) + streams::kSingleAhead;
      int64_t token = 0;
      if constexpr (kUnpack) token = multiply_unpacked(first, end);
      for (; token < p_.tokens.count; token += kTileTokens) decode(first, end, token);
    }
  }

 private:
  [[nodiscard]] const Packed* packed(int64_t group) const {
    return static_cast<const Packed*>(p_.weights) + group * blocks_;
  }

  // One tile of tokens, with the weights decoded in registers.
  void decode(int64_t first, int64_t end, int64_t token) {
    with_constant_count<kTileTokens>(p_.tokens.count - token, [&](auto tokens) {
      for (int64_t group = first; group < end; ++group) {
        multiply_tile<Scheme, 1, tokens>(p_, packed(group), group, 0, token, next_);
      }
    });
  }

  TB_HOT_LOOP static void unpack_tiles(const Packed* tiles, int64_t count, Unpacked* unpacked) {
    for (int64_t i = 0; i < count; ++i) unpack_tile(tiles[i], unpacked[i]);
  }

  // Every whole tile of tokens. Returns the first token that is left.
  [[nodiscard]] int64_t multiply_unpacked(int64_t first, int64_t end) {
    auto* unpacked = static_cast<Unpacked*>(p_.scratch);
    unpack_tiles(packed(first), (end - first) * blocks_, unpacked);
    int64_t token = 0;
    for (; token + kTileTokens <= p_.tokens.count; token += kTileTokens) {
      for (int64_t group = first; group < end; ++group) {
        const Unpacked* tiles = unpacked + (group - first) * blocks_;
        multiply_tile<Scheme, 1, kTileTokens>(p_, tiles, group, 0, token, next_);
      }
    }
    return token;
  }

  const tb_product& p_;
  int64_t blocks_;
  int64_t first_;  // groups of rows
  int64_t end_;
  streams::Trickle next_;
};

}  // namespace tb::panel
