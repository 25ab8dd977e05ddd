// The register tile: groups of rows times a few tokens, with a chain for each register of results.
#pragma once

#include "panel/bit_planes.h"

namespace tb::panel {

using namespace simd;
using chains::Ints;
using chains::kStepElements;
using chains::kStepRuns;
using Floats = F32<kRegisterBytes>;

#ifndef KT
#define KT 5
#endif
#ifndef AHEAD
#define AHEAD 512
#endif
#ifndef AHEAD1
#define AHEAD1 2048
#endif
#ifndef AHEADU
#define AHEADU 512
#endif
// Of 16 registers, ten hold chains, two a run of weights, one the activations and one a product;
// decoding has the rest. Of 32, twenty hold chains, four the weights, and on Arm five activations.
inline constexpr int kTileTokens = KT;
inline constexpr int kVectors = kRegisters / 8;
inline constexpr int kVectorRows = kRegisterBytes / 4;
inline constexpr int kRows = kVectors * kVectorRows;

// The operands of one block: a Tile from each of kGroups groups of rows, and kTokens tokens.
// Each group is a stream of memory, which is fetched kAhead bytes early unless that is 0.
template <class Tile, class Token, int kGroupCount, int kTokenCount, int kAhead>
struct Operands {
  static constexpr int kGroups = kGroupCount;
  static constexpr int kTokens = kTokenCount;

  template <class V>
  using PerRegister = V[kGroups][kTokens][kVectors];

  const Tile* tiles[kGroups];
  const Token* tokens;

  // Calls body(group, token, vector) for each register of results.
  template <class Body>
  TB_INLINE static void each_register(Body body) {
    unroll<kGroups * kTokens * kVectors>(
        [&](auto i) { body(i / kVectors / kTokens, i / kVectors % kTokens, i % kVectors); });
  }

  // Every line must be asked for, and in order: with gaps the hardware loses the stream.
  template <class Part>
  TB_INLINE static void fetch_ahead_of(const Part& part) {
    if constexpr (kAhead > 0) {
#pragma GCC unroll 64
      for (size_t line = 0; line < sizeof part; line += 64) {
        __builtin_prefetch(reinterpret_cast<const char*>(&part) + kAhead + line);
      }
    }
  }
};

template <class Method, class In>
struct Chains {
  typename In::template PerRegister<typename Method::Sums> sums;

  // start(token) points to the four bytes that chains::start_of gave.
  template <class Start>
  TB_INLINE void begin(const In& in, Start start) {
    In::each_register([&](int g, int t, int v) {
      sums[g][t][v] = chains::splat_four_bytes<Element<typename Method::Sums>>(start(in.tokens[t]));
    });
  }

  // Adds kCount runs of step `s`, from run kFirst. step(token) is the token's Method::Step.
  template <int kFirst, int kCount, class StepOf>
  TB_INLINE void add(const In& in, int s, StepOf step) {
    unroll<kCount * In::kGroups>([&](auto i) __attribute__((always_inline)) {
      constexpr int kGroup = i % In::kGroups;
      add_run<kFirst + i / In::kGroups>(sums[kGroup], in.tiles[kGroup]->steps[s], in, step);
    });
  }

 private:
  template <int kRun, class Sums, int kBits, class StepOf>
  TB_INLINE static void add_run(Sums& group, const Planes<kBits, kRows>& planes, const In& in,
                                StepOf step) {
    // The planes are spread evenly over the runs.
    constexpr int kPlane = (kRun * kBits + kStepRuns - 1) / kStepRuns;
    if constexpr (kPlane * kStepRuns < (kRun + 1) * kBits) In::fetch_ahead_of(planes.words[kPlane]);

    chains::Bytes weights[kVectors];
    unroll<kVectors>([&](auto v) { weights[v] = planes.template get<kRun>(v * kVectorRows); });
    unroll<Method::kPasses>([&](auto pass) __attribute__((always_inline)) {
      constexpr int kPass = pass;
      // Unpinned, they would be loaded again for every token.
      unroll<kVectors>(
          [&](auto v) { weights[v] = pinned(Method::template operand<kPass>(weights[v])); });
      unroll<In::kTokens>([&](auto t) __attribute__((always_inline)) {
        const auto add = Method::template run<kRun * Method::kPasses + kPass>(step(in.tokens[t]));
        unroll<kVectors>([&](auto v) { group[t][v] = pinned(add(group[t][v], weights[v])); });
      });
    });
  }
};

// totals += row scale * token scale * sum, with sum(group, token, vector) in integers.
template <class In, class RowScales, class TokenScale, class Sum>
TB_INLINE void add_scaled(typename In::template PerRegister<Floats>& totals, const In& in,
                          RowScales row_scales, TokenScale token_scale, Sum sum) {
  In::each_register([&](int g, int t, int v) {
    const auto rows = load_halves<kRegisterBytes>(row_scales(in.tiles[g]->scales) + v * kVectorRows);
    totals[g][t][v] =
        pinned(fma(rows * token_scale(in.tokens[t]), to_floats(sum(g, t, v)), totals[g][t][v]));
  });
}

}  // namespace tb::panel
