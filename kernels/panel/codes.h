// A format's integer codes, as the panel kernels see them.
#pragma once

#include "common/panels.h"
#include "formats/levels.h"
#include "panel/register_tile.h"

namespace tb::panel {

// The codes of a Block have kCodeBits bits, and run from kLowest to kHighest.
template <class WeightBlock, int kCodeBits, int kLowest, int kHighest,
          class ChainMethod = chains::MethodFor<kCodeBits>>
struct Codes : Unchanged {
  using Block = WeightBlock;
  using Method = ChainMethod;
  static constexpr int kBits = kCodeBits;
  static constexpr int kOffset = -kLowest;
  static constexpr int kSteps = Block::kElements / kStepElements;
  static constexpr int kTileTokens = kUsualTokens;
  static_assert(kHighest - kLowest < 1 << kBits);

  // Whether a chain of so many runs ends within its elements, for activations from `lowest` to 127.
  static constexpr bool chain_fits(int runs, int lowest = -127) {
    const int products = 2 * runs;  // in each word
    return !Method::kSplitsRows ||
           (products * std::max(kLowest * lowest, kHighest * 127) <= INT16_MAX &&
            products * std::min(kHighest * lowest, kLowest * 127) >= INT16_MIN);
  }

  // What the planes hold for a step's codes, and from that the bytes that the Method multiplies.
  TB_INLINE static U8<32> encode(I8<32> codes) { return as<uint8_t>(codes) + biases<U8<32>>(); }
  TB_INLINE static chains::Bytes decode(chains::Bytes stored) { return stored; }

  template <class V>
  TB_INLINE static V biases() {
    return generate<V>([](int i) { return Method::bias(kOffset, i % 4); });
  }
};

// The codes are 16 levels within the range of `Range`, and the planes hold their indices.
template <class Range, const Levels& kLevels, int kGroupBytes>
struct LookedUp : Range {
  static constexpr int kBits = 4;

  // The block's `nibbles` are groups of kGroupBytes.
  TB_INLINE static void unpack_codes(const typename Range::Block& block, int8_t* indices) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&block.nibbles);
    for (size_t at = 0; at < sizeof block.nibbles; at += kGroupBytes)
      unpack_nibbles<kGroupBytes>(bytes + at, indices + 2 * at);
  }

  TB_INLINE static U8<32> encode(I8<32> indices) { return as<uint8_t>(indices); }

  TB_INLINE static chains::Bytes decode(chains::Bytes indices) {
    constexpr uint8_t kBias = Range::Method::bias(Range::kOffset, 0);
    const auto table = generate<chains::Bytes>([](int i) { return kLevels[i % 16] + kBias; });
    return lookup(table, indices) + (Range::template biases<chains::Bytes>() - kBias);
  }
};

template <class Block>
using Iq4Codes = LookedUp<Codes<Block, 8, -128, 127>, kIq4Levels, 16>;
template <class Block, int kGroupBytes>
using Fp4Codes = LookedUp<Codes<Block, 5, -12, 12>, kFp4Levels, kGroupBytes>;

// One block of each row of a group. With kBits = 8 it is the unpacked form of a shorter code.
template <class Scheme, int kCodeBits = Scheme::kBits>
struct Tile {
  static constexpr int kBits = kCodeBits;
  typename Scheme::Scales scales;
  Planes<kBits, kRows> steps[Scheme::kSteps];

  template <int kRun>
  [[nodiscard]] TB_INLINE chains::Bytes run(int step, int vector) const {
    const chains::Bytes stored = steps[step].template get<kRun>(vector * kVectorRows);
    return kBits == Scheme::kBits ? Scheme::decode(stored) : stored;
  }
};

template <class Scheme>
concept InBitPlanes = requires(Tile<Scheme> tile) { tile.steps; };

template <InBitPlanes Scheme>
TB_INLINE void put_codes(Tile<Scheme>& tile, int row, const int8_t* codes) {
  using Method = typename Scheme::Method;
  for (auto& step : tile.steps) {
    uint32_t runs[kStepRuns];
    store(runs, Scheme::encode(Method::arrange(load<I8<32>>(codes))));
    step.put(row, runs);
    codes += kStepElements;
  }
}

template <InBitPlanes Scheme>
TB_INLINE void unpack_tile(const Tile<Scheme>& packed, Tile<Scheme, 8>& unpacked) {
  copy_bytes(&unpacked.scales, packed.scales);
  for (int s = 0; s < Scheme::kSteps; ++s) {
    unroll<kVectors>([&](auto v) {
      chains::Bytes runs[kStepRuns];
      unroll<kStepRuns>([&](auto run) {
        runs[run] =
            Scheme::adjust(packed.template run<run>(s, v), packed.scales, s * kStepRuns + run, v);
      });
      unroll<kStepRuns>(
          [&](auto run) { store(&unpacked.steps[s].words[run][v * kVectorRows], runs[run]); });
    });
  }
}

}  // namespace tb::panel
