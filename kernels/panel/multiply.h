// The matrix routine of the panel kernels. It takes one of three paths, by the number of tokens.
#pragma once

#include "common/panels.h"
#include "panel/codes.h"
#include "tiers/hot_loop.h"

namespace tb::panel {

// A row of floats may end in a padded block.
template <class Scheme>
constexpr int64_t blocks_of(int64_t k) {
  return tiles_of(k, Scheme::Block::kElements);
}

// Multiplies kGroups groups of rows, `stride` groups apart, by kTokens tokens, over the whole of K.
template <class Scheme, int kGroups, int kTokens, int kBits>
TB_HOT_LOOP void multiply_tile(const tb_product& p, const Tile<Scheme, kBits>* tiles, int64_t group,
                               int64_t stride, int64_t token, streams::Ahead ahead,
                               streams::Trickle& next) {
  using Token = typename Scheme::Token;
  using In = Operands<Tile<Scheme, kBits>, Token, kGroups, kTokens>;
  const int64_t blocks = blocks_of<Scheme>(p.k);
  In in{.tokens = static_cast<const Token*>(p.prepared) + token * blocks,
        .ahead = ahead,
        .next = next};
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
  // Otherwise a last, partial tile of tokens reads the packed weights, which saves code.
  static constexpr bool kDecodesSlowly = requires { Scheme::kDecodesSlowly; };

  explicit Product(const tb_product& p)
      : p_(p),
        blocks_(blocks_of<Scheme>(p.k)),
        first_(p.row_begin / kRows),
        end_(tiles_of(p.row_end, kRows)) {}

  template <Tuning kTuning>
  static void multiply(const tb_product* p) {
    Product product(*p);
    if (p->tokens.count == 1) {
      product.template stream<1, kTuning.one_token>();
    } else if (p->tokens.count == 2) {
      product.template stream<2, kTuning.two_tokens>();
    } else if (p->tokens.count >= kTuning.unpack_from) {
      product.template by_panels<kTuning.unpack_from != kNever>();
    } else if constexpr (kTuning.unpack_from > 3) {
      p->tokens.count <= kTileTokens
          ? product.in_one_pass(p->tokens.count < kUsualTokens ? kTuning.few_tokens
                                                               : kBesideTrickle)
          : product.template by_panels<false>();
    }
  }

  // A panel's groups stay in L2 while all the tokens pass. Few tokens stay there themselves.
  static int64_t panel_groups(int64_t tokens, int64_t k) {
    const int64_t group_bytes = blocks_of<Scheme>(k) * int64_t{sizeof(Unpacked)};
    return std::max<int64_t>(1, std::min(kPanelBytes / group_bytes, tokens / 16));
  }

 private:
  [[nodiscard]] const Packed* packed(int64_t group) const {
    return static_cast<const Packed*>(p_.weights) + group * blocks_;
  }

  // At this pace a trickle fetches as much as is read in so many passes.
  static int64_t bytes_per_step(int64_t passes) {
    const int64_t steps = passes * tiles_of(Scheme::Block::kElements, kStepElements);
    return (int64_t{sizeof(Packed)} + steps - 1) / steps;
  }

  // With one or two tokens memory sets the pace, and there are registers for several streams.
  template <int kTokens, Reading kReading>
  void stream() {
    constexpr int kGroups = kReading.streams;
    const int64_t each = kGroups > 1 ? (end_ - first_) / kGroups : 0;
    for (int64_t group = first_; group < first_ + each; ++group) {
      multiply_tile<Scheme, kGroups, kTokens>(p_, packed(group), group, each, 0, kReading.ahead,
                                              next_);
    }
    first_ += each * kGroups;
    single_stream<kTokens>({kGroups * kReading.ahead.into_l1, kReading.ahead.into_l2});
  }

  template <int kTokens>
  void single_stream(streams::Ahead ahead) {
    next_ = {reinterpret_cast<const char*>(packed(first_)) + ahead.into_l2,
             ahead.into_l2 != 0 ? bytes_per_step(1) : 0};
    for (int64_t group = first_; group < end_; ++group)
      multiply_tile<Scheme, 1, kTokens>(p_, packed(group), group, 0, 0, ahead, next_);
  }

  void in_one_pass(streams::Ahead ahead) {
    with_constant_count<kTileTokens>(p_.tokens.count,
                                     [&](auto tokens) { single_stream<tokens>(ahead); });
  }

  // The next panel arrives while the tiles of tokens pass over this one.
  template <bool kUnpack>
  void by_panels() {
    const int64_t groups = panel_groups(p_.tokens.count, p_.k);
    next_.bytes_per_step = bytes_per_step(tiles_of(p_.tokens.count, kTileTokens));
    for (int64_t first = first_; first < end_; first += groups) {
      const int64_t end = std::min(end_, first + groups);
      next_.at = reinterpret_cast<const char*>(packed(end));
      if constexpr (kUnpack)
        unpack_tiles(packed(first), (end - first) * blocks_, static_cast<Unpacked*>(p_.scratch));
      for (int64_t token = 0; token < p_.tokens.count; token += kTileTokens) {
        with_constant_count<kTileTokens>(p_.tokens.count - token, [&](auto tokens) {
          constexpr bool kReadsBytes = kUnpack && (tokens == kTileTokens || kDecodesSlowly);
          pass<tokens, kReadsBytes>(first, end, token);
        });
      }
    }
  }

  // One tile of tokens over a panel. Packed weights are decoded in registers.
  template <int kTokens, bool kReadsBytes>
  void pass(int64_t first, int64_t end, int64_t token) {
    for (int64_t group = first; group < end; ++group) {
      if constexpr (kReadsBytes) {
        const auto* tiles = static_cast<const Unpacked*>(p_.scratch) + (group - first) * blocks_;
        multiply_tile<Scheme, 1, kTokens>(p_, tiles, group, 0, token, kBesideTrickle, next_);
      } else {
        multiply_tile<Scheme, 1, kTokens>(p_, packed(group), group, 0, token, kBesideTrickle,
                                          next_);
      }
    }
  }

  TB_HOT_LOOP static void unpack_tiles(const Packed* tiles, int64_t count, Unpacked* unpacked) {
    for (int64_t i = 0; i < count; ++i) unpack_tile(tiles[i], unpacked[i]);
  }

  const tb_product& p_;
  int64_t blocks_;
  int64_t first_;  // groups of rows
  int64_t end_;
  streams::Trickle next_;
};

}  // namespace tb::panel
