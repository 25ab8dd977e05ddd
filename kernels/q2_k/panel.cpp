// Tiers: simd
//
// Q2_K by outer products; panel/kernel.h has the layout.
#include "formats/q2_k.h"
#include "panel/kernel.h"

namespace tb::q2_k::panels {

using namespace panel;

// A code times its group's scale is at most 45. With a byte dot product the two are multiplied, and
// one chain takes a whole block. Without, each step's chain is scaled as it is widened.
struct Scheme : Codes<Block, 2, 0, 3> {
  using Activations = q8_k::Block;
  static constexpr int kChainRuns = kStepRuns;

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
    return as<uint8_t>(as<uint16_t>(codes) * (scales.groups.doubled<0>(run / 4, vector) & 15));
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    using StepChains = Chains<Method, In, std::conditional_t<In::kBits == 8, Unchanged, Scheme>>;
    typename In::template PerRegister<Ints> sums = {};
    StepChains chains{};
#pragma GCC unroll 1
    for (int s = 0; s < kSteps; ++s) {
      if constexpr (Method::kSplitsRows) chains = {};
      chains.template add<0, kStepRuns>(in, s, [&](const Token& a) -> auto& { return a.steps[s]; });
      if constexpr (Method::kSplitsRows) {
        In::each_register([&](int g, int t, int v) {
          const auto scales =
              as<int16_t>(in.tiles[g]->scales.groups.template doubled<1>(2 * s, v) & 15);
          sums[g][t][v] =
              pinned(sums[g][t][v] + madd_words(as<int16_t>(chains.sums[g][t][v]), scales));
        });
      }
    }
    add_scaled(
        totals, in, [](const Scales& scales) { return scales.scale; },
        [](const Token& a) { return a.scale; },
        [&](int g, int t, int v) {
          return Method::kSplitsRows ? sums[g][t][v] : as<int32_t>(chains.sums[g][t][v]);
        });
    subtract_offsets<kSteps>(totals, in, [](const Scales& scales, int pair, int v) {
      return as<int16_t>(scales.groups.doubled<1>(2 * pair, v) >> 12);
    });
  }
};

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(48, 24)>({
    .name = "panel",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q2_k::panels
