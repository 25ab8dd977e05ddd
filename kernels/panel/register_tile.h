// The register tile: groups of rows times a few tokens, with a chain for each register of results.
#pragma once

#include "common/streams.h"
#include "panel/bit_planes.h"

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
  mutable streams::Trickle next;  // of use to a single group

  // Calls body(group, token, vector) for each register of results.
  template <class Body>
  TB_INLINE static void each_register(Body body) {
    unroll<kGroups * kTokens * kVectors>(
        [&](auto i) { body(i / kVectors / kTokens, i / kVectors % kTokens, i % kVectors); });
  }

  template <class Part>
  TB_INLINE void fetch_ahead_of(const Part& part) const {
    if constexpr (kGroups == 1) {
      next.while_reading(part);
      streams::fetch_ahead_of<streams::kFromCache>(part);
    } else {
      streams::fetch_ahead_of<streams::ahead_of(kGroups, kBits)>(part);
    }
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
    unroll<kCount * In::kGroups>([&](auto i) __attribute__((always_inline)) {
      constexpr int kGroup = i % In::kGroups;
      add_run<kFirst + i / In::kGroups>(sums[kGroup], *in.tiles[kGroup], s, in, step);
    });
  }

 private:
  template <int kRun, class Sums, class Tile, class StepOf>
  TB_INLINE static void add_run(Sums& group, const Tile& tile, int s, const In& in, StepOf step) {
    constexpr int kBits = Tile::kBits;
    const auto& planes = tile.steps[s];
    // The planes are spread evenly over the runs.
    constexpr int kPlane = (kRun * kBits + kStepRuns - 1) / kStepRuns;
    if constexpr (kPlane * kStepRuns < (kRun + 1) * kBits) in.fetch_ahead_of(planes.words[kPlane]);

    chains::Bytes weights[kVectors];
    unroll<kVectors>([&](auto v) {
      weights[v] =
          Adjuster::adjust(tile.template run<kRun>(s, v), tile.scales, s * kStepRuns + kRun, v);
    });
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
