// Tiers: simd
//
// NVFP4 by outer products; panel/kernel.h has the layout.
#include "formats/nvfp4.h"
#include "panel/byte_scales.h"
#include "panel/kernel.h"

namespace tb::nvfp4::panels {

using namespace panel;

// A step has two groups. Where a row is two words, each is one group; elsewhere each takes a chain.
struct Scheme : Fp4Codes<Block, kGroup / 2> {
  using Activations = ByQ8Zero<Fp4Codes<Block, kGroup / 2>>::Activations;
  static constexpr int kStepChains = Method::kSplitsRows ? 1 : 2;
  static constexpr int kChainRuns = kStepRuns / kStepChains;

  struct Scales {
    uint8_t groups[2 * kSteps][kRows];
  };

  struct Token {
    struct {
      Method::Step codes;
      int32_t starts[kStepChains];
      float scale;
    } steps[kSteps];
  };

  TB_INLINE static void put(Scales& scales, int row, const Block& block, int8_t* codes) {
    for (int g = 0; g < 2 * kSteps; ++g) {
      const uint8_t bits = block.scales[g].bits;
      scales.groups[g][row] = bits == 0x7f ? 0 : bits & 0x7f;
    }
    unpack_codes(block, codes);
  }

  TB_INLINE static void fill(Token& token, const Activations& a) {
    for (int s = 0; s < kSteps; ++s) {
      auto& step = token.steps[s];
      chains::set_starts(step.starts,
                         Method::fill(step.codes, codes_of<32>(a.blocks + s), kOffset));
      step.scale = leading_half(a.blocks + s);
    }
  }

  // As `to_float` does it.
  TB_INLINE static Floats load_scales(const uint8_t* bits) {
    const auto normal = as<float>(spread_bytes<20>(bits) + (119 << 23));
    return min(normal, normal + normal - 0x1p-7F);
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
#pragma GCC unroll 1
    for (int s = 0; s < kSteps; ++s) {
      unroll<kStepChains>([&](auto chain) __attribute__((always_inline)) {
        Chains<Method, In> chains;
        chains.begin(in, [&](const Token& a) { return &a.steps[s].starts[chain]; });
        chains.template add<chain * kChainRuns, kChainRuns>(
            in, s, [&](const Token& a) -> auto& { return a.steps[s].codes; });
        In::each_register([&](int g, int t, int v) {
          const auto scales = [&](int group) {
            return load_scales(in.tiles[g]->scales.groups[2 * s + group] + v * kVectorRows);
          };
          const auto sums = as<uint32_t>(chains.sums[g][t][v]);
          Floats products;
          if constexpr (Method::kSplitsRows) {
            products = fma(scales(0), to_floats(as<int32_t>(sums << 16) >> 16),
                           scales(1) * to_floats(as<int32_t>(sums) >> 16));
          } else {
            products = scales(chain) * to_floats(as<int32_t>(sums));
          }
          totals[g][t][v] =
              pinned(fma(products, splat<Floats>(in.tokens[t].steps[s].scale), totals[g][t][v]));
        });
      });
    }
  }
};

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::nvfp4::panels
