// The register tile: groups of rows times a few tokens, with a chain for each register of results.
#pragma once

#include "panel/bit_planes.h"
#include "panel/tuning.h"

namespace tb::panel {

using namespace simd;
using chains::Ints;
using chains::kStepElements;
using chains::kStepRuns;
using Floats = F32<kRegisterBytes>;

// Twelve chains leave four of 16 registers to the weights, the activations and a product. With 32
// the totals stay in registers too. Arm has more ports to feed, and takes activations by element:
// twenty chains, four registers of weights and five of activations.
#if defined(__aarch64__)
inline constexpr int kUsualTokens = 5;
inline constexpr int kVectors = 4;
#else
inline constexpr int kUsualTokens = 6;
inline constexpr int kVectors = 2;
#endif
inline constexpr int kVectorRows = kRegisterBytes / 4;
inline constexpr int kRows = kVectors * kVectorRows;

// The operands of one block: a Tile from each of kGroups groups of rows, and kTokens tokens.
template <class Tile, class Token, int kGroupCount, int kTokenCount>
struct Operands {
  static constexpr int kBits = Tile::kBits;
  static constexpr int kGroups = kGroupCount;
  static constexpr int kTokens = kTokenCount;

  template <class V>
  using PerRegister = V[kGroups][kTokens][kVectors];

  const Tile* tiles[kGroups];
  const Token* tokens;
  streams::Ahead ahead;
  mutable streams::Trickle next;  // takes the place of `ahead.into_l2` for a single group

  // Calls body(group, token, vector) for each register of results.
  template <class Body>
  TB_INLINE static void each_register(Body body) {
#pragma GCC unroll 64
    for (int i = 0; i < kGroups * kTokens * kVectors; ++i)
      body(i / kVectors / kTokens, i / kVectors % kTokens, i % kVectors);
  }

  // Comes once for each 32 weights of a row.
  TB_INLINE void trickle() const {
    if constexpr (kGroups == 1) next.step();
  }

  template <class Part>
  TB_INLINE void fetch_ahead_of(const Part& part) const {
    // A full tile has no register to spare for a distance, and memory does not set its pace.
    streams::fetch_ahead_of<(kGroups > 1 && kMostStreams == 3)>(
        part, kTokens >= kUsualTokens ? kBesideTrickle : ahead);
  }
};

// Leaves a run of weights as it was decoded.
struct Unchanged {
  template <class Scales>
  TB_INLINE static chains::Bytes adjust(chains::Bytes codes, const Scales& /*scales*/, int /*run*/,
                                        int /*vector*/) {
    return codes;
  }
};

// Adjuster::adjust sees each run of weights, numbered through the whole block.
template <class Method, class In, class Adjuster = Unchanged>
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
    add_runs<kFirst>(in, s, step, std::make_integer_sequence<int, kCount * In::kGroups>{});
  }

 private:
  // GCC optimizes a body again at each level at which it inlines it. So there are few lambdas here,
  // and loops wherever no index must be a constant.
  template <int kFirst, class StepOf, int... I>
  TB_INLINE void add_runs(const In& in, int s, StepOf step,
                          std::integer_sequence<int, I...> /*all*/) {
    (add_run<kFirst + I / In::kGroups>(sums[I % In::kGroups], *in.tiles[I % In::kGroups], s, in,
                                       step),
     ...);
  }

  template <int kRun, class Sums, class Tile, class StepOf>
  TB_INLINE static void add_run(Sums& group, const Tile& tile, int s, const In& in, StepOf step) {
    constexpr int kBits = Tile::kBits;
    if constexpr (kRun == 0) in.trickle();
    // The planes are spread evenly over the runs.
    constexpr int kPlane = (kRun * kBits + kStepRuns - 1) / kStepRuns;
    if constexpr (kPlane * kStepRuns < (kRun + 1) * kBits)
      in.fetch_ahead_of(tile.steps[s].words[kPlane]);

    chains::Bytes weights[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v)
      weights[v] =
          Adjuster::adjust(tile.template run<kRun>(s, v), tile.scales, s * kStepRuns + kRun, v);
    static_assert(Method::kPasses <= 2);
    add_pass<kRun, 0>(group, weights, in, step);
    if constexpr (Method::kPasses == 2) add_pass<kRun, 1>(group, weights, in, step);
  }

  template <int kRun, int kPass, class Sums, class StepOf>
  TB_INLINE static void add_pass(Sums& group, chains::Bytes (&weights)[kVectors], const In& in,
                                 StepOf step) {
    // Unpinned, they would be loaded again for every token.
#pragma GCC unroll 4
    for (chains::Bytes& each : weights) each = pinned(Method::template operand<kPass>(each));
#pragma GCC unroll 16
    for (int t = 0; t < In::kTokens; ++t) {
      const auto add = Method::template run<kRun * Method::kPasses + kPass>(step(in.tokens[t]));
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) group[t][v] = pinned(add(group[t][v], weights[v]));
    }
  }
};

// A register of rows' scales. A format with another type of scale has an overload beside that type.
TB_INLINE Floats load_scales(const Half* scales) { return load_halves<kRegisterBytes>(scales); }

// totals += row scale * token scale * sum, with sum(group, token, vector) in integers.
template <class In, class RowScales, class TokenScale, class Sum>
TB_INLINE void add_scaled(typename In::template PerRegister<Floats>& totals, const In& in,
                          RowScales row_scales, TokenScale token_scale, Sum sum) {
  In::each_register([&](int g, int t, int v) {
    const auto rows = load_scales(row_scales(in.tiles[g]->scales) + v * kVectorRows);
    totals[g][t][v] =
        pinned(fma(rows * token_scale(in.tokens[t]), to_floats(sum(g, t, v)), totals[g][t][v]));
  });
}

}  // namespace tb::panel
