// Ternary weights that stay at five to a byte, for the tiers with vpdpbusd.
//
// Layout: a byte is a fraction q / 256 whose base-three digits are five runs' codes, as in TQ1_0.
// A tile's runs are numbered through its first register of rows and then its second.
// Tripling q modulo 256 drops its first digit: 3 * q = 256 * digit + next. So the sum of digit * a
// is (3 * the sum of q * a - the sum of next * a) / 256, and no digit need be taken out. That is
// two dot products for a run, which suits one or two tokens. More tokens get unpacked weights.
#pragma once

#include "panel/kernel.h"

namespace tb::panel {

// `Base` is ByQ8K or ByQ8Zero, of ternary codes.
template <class Base>
struct Trits : Base {
  using Method = typename Base::Method;
  static constexpr bool kDecodesSlowly = true;
  static constexpr int kRuns = Base::kSteps * kStepRuns;  // of one register of rows

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    if constexpr (In::kBits == 8) {
      Base::add_block(totals, in);
    } else {
      static_assert(In::kGroups == 1);
      add_fractions(totals[0], in);
    }
  }

 private:
  static constexpr bool kScalesEachStep = Base::kChainRuns == kStepRuns;

  template <class Totals, class In>
  TB_INLINE static void add_fractions(Totals& totals, const In& in) {
    // Eight chains cover a dot product's latency. Those of separate steps overlap by themselves.
    constexpr int kTurns = kScalesEachStep || In::kTokens > 1 ? 1 : 2;
    Ints these[In::kTokens][kVectors][2] = {}, nexts[In::kTokens][kVectors][2] = {};
    const auto& tile = *in.tiles[0];
    chains::Bytes fractions[kVectors];
#pragma GCC unroll 128
    for (int i = 0; i < kRuns * kVectors; ++i) {
      const int run = i / kVectors;
      const int v = i % kVectors;
      const int index = v * kRuns + run;
      // Lines are asked for in their order in memory, whichever is read.
      if (i % 5 == 0) in.fetch_ahead_of(tile.planes[i / 5]);
      if (index % 5 == 0 || run == 0) fractions[v] = pinned(tile.fractions(index));
      const chains::Bytes next = pinned(pinned(fractions[v] + fractions[v]) + fractions[v]);
#pragma GCC unroll 2
      for (int t = 0; t < In::kTokens; ++t) {
        const int8_t* codes = step_of(in.tokens[t], run / kStepRuns).codes;
        const auto a = chains::splat_four_bytes<int8_t>(codes + run % kStepRuns * 4);
        Ints(&own)[2] = these[t][v];
        Ints(&later)[2] = nexts[t][v];
        own[run % kTurns] = pinned(dot_unsigned(own[run % kTurns], fractions[v], a));
        later[run % kTurns] = pinned(dot_unsigned(later[run % kTurns], next, a));
        if ((run + 1) % Base::kChainRuns != 0) continue;
        const auto& terms = terms_of(in.tokens[t], run / kStepRuns);
        const Ints whole = own[0] + own[1];
        const Ints sums = ((whole + whole + whole - later[0] - later[1]) >> 8) + terms.start;
        const Floats scales = load_scales(tile.scales.scale + v * kVectorRows) * terms.scale;
        totals[t][v] = fma(scales, to_floats(sums), totals[t][v]);
        own[0] = later[0] = Ints{};
      }
      fractions[v] = next;
    }
  }

  TB_INLINE static const auto& step_of(const typename Base::Token& token, int step) {
    if constexpr (kScalesEachStep) {
      return token.steps[step].codes;
    } else {
      return token.steps[step];
    }
  }

  // What has the chain's `start` and `scale`.
  TB_INLINE static const auto& terms_of(const typename Base::Token& token,
                                        [[maybe_unused]] int step) {
    if constexpr (kScalesEachStep) {
      return token.steps[step];
    } else {
      return token;
    }
  }
};

template <class Base>
struct Tile<Trits<Base>, 2> {
  static constexpr int kBits = 2;
  static constexpr int kRuns = Trits<Base>::kRuns;

  typename Base::Scales scales;
  uint8_t planes[(kVectors * kRuns + 4) / 5][kRegisterBytes];

  // Those whose first digits are the run's.
  [[nodiscard]] TB_INLINE chains::Bytes fractions(int run) const {
    auto bytes = load<chains::Bytes>(planes[run / 5]);
    for (int digit = 0; digit < run % 5; ++digit) bytes = pinned(bytes + bytes) + bytes;
    return bytes;
  }
};

// Rows come in order. One plane holds runs of both registers, so its second rows add to their
// first.
template <class Base>
void put_codes(Tile<Trits<Base>, 2>& tile, int row, const int8_t* codes) {
  constexpr int kRuns = Trits<Base>::kRuns;
  constexpr std::array kPowers = {81, 27, 9, 3, 1};
  const int first = row / kVectorRows * kRuns;
  for (int plane = first / 5; plane <= (first + kRuns - 1) / 5; ++plane) {
    for (int byte = 0; byte < 4; ++byte) {
      uint8_t& fraction = tile.planes[plane][row % kVectorRows * 4 + byte];
      int number = 5 * plane < first ? fraction * 243 / 256 : 0;
      for (int run = std::max(5 * plane, first); run < std::min(5 * plane + 5, first + kRuns);
           ++run)
        number += kPowers[run % 5] * (codes[4 * (run - first) + byte] + 1);
      fraction = static_cast<uint8_t>((number * 256 + 242) / 243);
    }
  }
}

template <class Base>
TB_INLINE void unpack_tile(const Tile<Trits<Base>, 2>& packed, Tile<Trits<Base>, 8>& unpacked) {
  constexpr int kRuns = Trits<Base>::kRuns;
  copy_bytes(&unpacked.scales, packed.scales);
  chains::Bytes fractions{};
#pragma GCC unroll 128
  for (int index = 0; index < kVectors * kRuns; ++index) {
    fractions =
        index % 5 == 0 ? packed.fractions(index) : pinned(fractions + fractions) + fractions;
    const int run = index % kRuns;
    const auto digits = -(fractions > 85) - (fractions > 170);
    store(&unpacked.steps[run / kStepRuns].words[run % kStepRuns][index / kRuns * kVectorRows],
          digits);
  }
}

// Such as "panel32t".
inline constexpr char kTritsLayout[] = {'p', 'a', 'n', 'e', 'l', '0' + kRows / 10, '0' + kRows % 10,
                                        't', '\0'};

template <class Base>
constexpr tb_kernel trits_kernel(const char* source) {
  constexpr Reading kReading = far_tuning(8, kNever).one_token;
  tb_kernel described = tuned_kernel<Trits<Base>, Tuning{kReading, kReading, {}, 3}>({
      .name = "panel-trits",
      .summary = "panel, on weights that stay at five to a byte",
      .source = source,
  });
  described.layout = kTritsLayout;
  described.tile_tokens = Base::kTileTokens;
  return described;
}

}  // namespace tb::panel
