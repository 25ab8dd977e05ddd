// Tiers: simd
//
// Q2_K by outer products; panel/kernel.h has the layout.
#include "formats/q2_k.h"
#include "panel/kernel.h"

namespace tb::q2_k::panels {

using namespace panel;

// A code times its group's scale is at most 45. With a byte dot product and enough tokens the two
// are multiplied, and one chain takes a whole block. Otherwise each group's sum, which fits a word,
// is scaled as it is added.
struct Scheme : Codes<Block, 2, 0, 3> {
  using Activations = q8_k::Block;
  static constexpr int kChainRuns = kStepRuns;
  // Folding takes a multiplication for each run, and scaling one for each token and four runs.
  static constexpr int kFoldFrom = 5;

  struct Scales {
    GroupBytes<16> groups;  // as in the block
    Half scale[kRows];
    Half offset_scale[kRows];
  };

  struct Token {
    Method::Step steps[kSteps];
    int32_t terms[kSteps];  // each group's sum, negated, as a word
    float scale;
  };

  TB_INLINE static void put(Scales& scales, int row, const Block& block, int8_t* codes) {
    scales.groups.put(row, block.groups);
    scales.scale[row] = block.scale;
    scales.offset_scale[row] = block.offset_scale;
    std::memcpy(codes, unpack(block).codes, Block::kElements);
  }

  TB_INLINE static void fill(Token& token, const Activations& a) {
    for (int64_t s = 0; s < kSteps; ++s)
      Method::fill(token.steps[s], load<I8<32>>(a.codes + s * kStepElements), 0);
    store(token.terms, I16<32>{} - load<I16<32>>(a.sums));
    token.scale = a.scale;
  }

  // One multiplication serves the two bytes of a word.
  TB_INLINE static chains::Bytes adjust(chains::Bytes codes, const Scales& scales, int run,
                                        int vector) {
    if (Method::kSplitsRows) return codes;
    return as<uint8_t>(as<uint16_t>(codes) * (scales.groups.doubled<0, 0>(run / 4, vector) & 15));
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    const auto add_products = [&](const auto& sums) __attribute__((always_inline)) {
      add_affine<kSteps>(totals, in, sums, [](const Scales& scales, int pair, int v) {
        return as<int16_t>(scales.groups.doubled<0, 1>(2 * pair, v) >> 12);
      });
    };
    if constexpr (Method::kSplitsRows || In::kTokens < kFoldFrom) {
      typename In::template PerRegister<Ints> sums = {};
#pragma GCC unroll 1
      for (int s = 0; s < kSteps; ++s) {
        add_groups<0>(sums, in, s);
        if constexpr (!Method::kSplitsRows) add_groups<1>(sums, in, s);
      }
      add_products(sums);
    } else {
      Chains<Method, In, std::conditional_t<In::kBits == 8, Unchanged, Scheme>> chains{};
#pragma GCC unroll 1
      for (int s = 0; s < kSteps; ++s)
        chains.template add<0, kStepRuns>(in, s,
                                          [&](const Token& a) -> auto& { return a.steps[s]; });
      add_products(chains.sums);
    }
  }

 private:
  // Where a row is two words, both groups of step `s`. Elsewhere the one of them that kChain names,
  // with a scale of 0 for the upper word of its sum.
  template <int kChain, class Sums, class In>
  TB_INLINE static void add_groups(Sums& sums, const In& in, int s) {
    constexpr int kRuns = Method::kSplitsRows ? kStepRuns : kStepRuns / 2;
    constexpr uint32_t kMask = Method::kSplitsRows ? 0x000f000f : 0x0000000f;
    Chains<Method, In> chains{};
    chains.template add<kChain * kRuns, kRuns>(in, s,
                                               [&](const Token& a) -> auto& { return a.steps[s]; });
    In::each_register([&](int g, int t, int v) {
      const auto scales =
          as<uint32_t>(in.tiles[g]->scales.groups.template doubled<0, 1>(2 * s + kChain, v)) &
          kMask;
      sums[g][t][v] = pinned(
          add_madd_words(sums[g][t][v], as<int16_t>(chains.sums[g][t][v]), as<int16_t>(scales)));
    });
  }
};

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48, 24), panel::kPriority);

}  // namespace tb::q2_k::panels
