// Tiers: avx512bf16
//
// Q8_0 by outer products in floats, for the study of BF16 arithmetic. A code is exact in BF16, and
// a block's sum in f32, so these add up the same integers as `panel`, whose layout they share. They
// are never dispatched. Registers: as `panel`, with up to four of converted weights for each one of
// bytes.
#include "formats/q8_0.h"
#include "panel/kernel.h"

namespace tb::q8_0::in_floats {

using namespace panel;

// Byte kByte of each row's run, with its bias.
template <int kByte>
TB_INLINE U32<64> byte_as_float(chains::Bytes run) {
  return as<uint32_t>(to_floats(as<int32_t>(as<uint32_t>(run) >> 8 * kByte & 0xffU)));
}

struct ByFma {
  static constexpr int kPasses = 4;
  static constexpr const char* kRoof = "float_fma";
  static constexpr const char* kInstructions = TB_FMA_INSTRUCTIONS;

  template <int kPass>
  TB_INLINE static U32<64> operand(chains::Bytes run) {
    return byte_as_float<kPass>(run);
  }
  TB_INLINE static Floats add(Floats sums, U32<64> w, U32<64> a) {
    return fma(as<float>(w), as<float>(a), sums);
  }
};

struct ByPairs {
  static constexpr int kPasses = 2;
  static constexpr const char* kRoof = "bf16_dot";
  static constexpr const char* kInstructions = TB_BF16_DOT_INSTRUCTIONS;

  template <int kPass>
  TB_INLINE static U32<64> operand(chains::Bytes run) {
    return byte_as_float<2 * kPass>(run) >> 16 | byte_as_float<2 * kPass + 1>(run);
  }
  TB_INLINE static Floats add(Floats sums, U32<64> w, U32<64> a) { return dot_bf16(sums, w, a); }
};

template <class Arithmetic>
struct Scheme : ByQ8Zero<Codes<Block, 8, -128, 127>> {
  static constexpr int kPasses = Arithmetic::kPasses;

  struct Token {
    uint32_t operands[kPasses][kStepRuns];
    float start;
    float scale;
  };

  TB_INLINE static void fill(Token& token, const Activations& a) {
    // As a run of weights, but signed: each element is one run's four codes.
    const auto runs = as<uint32_t>(codes_of<32>(a.blocks));
    const auto code = [&](int byte) {
      return as<uint32_t>(to_floats(as<int32_t>(runs << (24 - 8 * byte)) >> 24));
    };
    unroll<kPasses>([&](auto pass) {
      store(token.operands[pass],
            kPasses == 4 ? code(pass) : code(2 * pass % 4) >> 16 | code(2 * pass % 4 + 1));
    });
    token.start = static_cast<float>(
        -sum(dot_unsigned(I32<32>{}, splat<U8<32>>(kOffset), codes_of<32>(a.blocks))));
    token.scale = leading_half(a.blocks);
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    typename In::template PerRegister<Floats> sums;
    In::each_register(
        [&](int g, int t, int v) { sums[g][t][v] = splat<Floats>(in.tokens[t].start); });
    in.trickle();
#pragma GCC unroll 1
    for (int run = 0; run < kStepRuns; ++run) {
      unroll<In::kGroups * kPasses>([&](auto i) __attribute__((always_inline)) {
        constexpr int kGroup = i / kPasses;
        constexpr int kPass = i % kPasses;
        const auto& words = in.tiles[kGroup]->steps[0].words[run];
        if (kPass == 0) in.fetch_ahead_of(words);
        unroll<kVectors>([&](auto v) __attribute__((always_inline)) {
          const auto bytes = load<chains::Bytes>(words + v * kVectorRows);
          const auto weights = pinned(Arithmetic::template operand<kPass>(bytes));
          unroll<In::kTokens>([&](auto t) {
            const auto a = splat<U32<64>>(in.tokens[t].operands[kPass][run]);
            sums[kGroup][t][v] = pinned(Arithmetic::add(sums[kGroup][t][v], weights, a));
          });
        });
      });
    }
    In::each_register([&](int g, int t, int v) {
      const Floats rows = load_scales(in.tiles[g]->scales.scale + v * kVectorRows);
      totals[g][t][v] = fma(rows * in.tokens[t].scale, sums[g][t][v], totals[g][t][v]);
    });
  }
};

template <class Arithmetic>
constexpr tb_kernel float_kernel(const char* name, const char* summary) {
  tb_kernel described =
      tuned_kernel<Scheme<Arithmetic>, near_tuning(8, kNever)>({.name = name, .source = __FILE__});
  described.summary = summary;
  described.priority = 0;
  described.roof = Arithmetic::kRoof;
  described.instructions = Arithmetic::kInstructions;
  return described;
}

constexpr tb_kernel kByFma = float_kernel<ByFma>("panel-fma", "outer products of codes as f32");
constexpr tb_kernel kByPairs =
    float_kernel<ByPairs>("panel-bf16", "outer products of codes as BF16");
TB_REGISTER_KERNEL(kByFma);
TB_REGISTER_KERNEL(kByPairs);

}  // namespace tb::q8_0::in_floats
