// A format's integer codes, as the panel kernels see them.
#pragma once

#include "common/panels.h"
#include "panel/register_tile.h"

namespace tb::panel {

// The codes of a Block have kCodeBits bits, and run from kLowest to kHighest.
template <class WeightBlock, int kCodeBits, int kLowest, int kHighest>
struct Codes : Unchanged {
  using Block = WeightBlock;
  using Method = chains::MethodFor<kCodeBits>;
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
};

// One block of each row of a group. With kBits = 8 it is the unpacked form of a shorter code.
template <class Scheme, int kCodeBits = Scheme::kBits>
struct Tile {
  static constexpr int kBits = kCodeBits;
  typename Scheme::Scales scales;
  Planes<kBits, kRows> steps[Scheme::kSteps];
};

template <class Scheme>
TB_INLINE void put_codes(Tile<Scheme>& tile, int row, const int8_t* codes) {
  using Method = typename Scheme::Method;
  const auto bias = generate<U8<32>>([](int i) { return Method::bias(Scheme::kOffset, i % 4); });
  for (auto& step : tile.steps) {
    uint32_t runs[kStepRuns];
    store(runs, as<uint8_t>(Method::arrange(load<I8<32>>(codes))) + bias);
    step.put(row, runs);
    codes += kStepElements;
  }
}

template <class Scheme>
TB_INLINE void unpack_tile(const Tile<Scheme>& packed, Tile<Scheme, 8>& unpacked) {
  copy_bytes(&unpacked.scales, packed.scales);
  for (int s = 0; s < Scheme::kSteps; ++s) {
    unroll<kVectors>([&](auto v) {
      chains::Bytes runs[kStepRuns];
      unroll<kStepRuns>([&](auto run) {
        runs[run] = Scheme::adjust(packed.steps[s].template get<run>(v * kVectorRows),
                                   packed.scales, s * kStepRuns + run, v);
      });
      unroll<kStepRuns>(
          [&](auto run) { store(&unpacked.steps[s].words[run][v * kVectorRows], runs[run]); });
    });
  }
}

}  // namespace tb::panel
