// The scheme of Q3_K to Q6_K and IQ4_XS, whose groups of 16 or 32 weights have integer scales.
// panel/one_scale.h says what a scheme has.
#pragma once

#include "formats/k_quant.h"
#include "panel/codes.h"

namespace tb::panel {

// A signed byte for each group of each row. Keeping six-bit scales in whole bytes adds at most 3.7%
// to a block, and lets an unaligned load pick any group in a loop that is not unrolled.
template <int kGroups>
struct GroupBytes {
  int8_t bytes[kGroups / 4][kRows][4];

  template <class Byte>
  TB_INLINE void put(int row, const Byte (&values)[kGroups]) {
    for (int g = 0; g < kGroups; g += 4) std::memcpy(bytes[g / 4][row], values + g, 4);
  }

  // For each row two words: the bytes of `group + kFirst` and of `group + kSecond`, each twice.
  template <int kFirst, int kSecond>
  TB_INLINE U16<kRegisterBytes> doubled(unsigned group, int vector) const {
    const auto order = generate<chains::Bytes>(
        [](int i) { return i % 16 / 4 * 4 + (i % 4 < 2 ? kFirst : kSecond); });
    return as<uint16_t>(lookup(from(group, vector), order));
  }

  // The same bytes as signed words.
  template <int kFirst, int kSecond>
  TB_INLINE chains::Words words(unsigned group, int vector) const {
    return as<int16_t>(doubled<kFirst, kSecond>(group, vector)) >> 8;
  }

  TB_INLINE Ints ints(unsigned group, int vector) const {
    return as<int32_t>(as<uint32_t>(from(group, vector)) << 24) >> 24;
  }

 private:
  // Reads up to three bytes of whatever follows in the tile.
  TB_INLINE chains::Bytes from(unsigned group, int vector) const {
    return load<chains::Bytes>(reinterpret_cast<const char*>(this) +
                               4 * (group / 4 * kRows + vector * kVectorRows) + group % 4);
  }
};

template <int kGroups>
struct SymmetricScales {
  GroupBytes<kGroups> groups;
  Half scale[kRows];
};

struct AffineScales {
  GroupBytes<8> groups;
  GroupBytes<8> offsets;
  Half scale[kRows];
  Half offset_scale[kRows];
};

// Adds a block's scaled `products`, less its offsets. offsets(scales, pair, vector) are those of
// two groups, as words. A Token's `terms` hold the sums of the same two groups, negated.
template <int kPairs, class Totals, class In, class Products, class Offsets>
TB_INLINE void add_affine(Totals& totals, const In& in, const Products& products, Offsets offsets) {
  typename In::template PerRegister<Ints> sums = {};
  unroll<kPairs>([&](auto pair) {
    In::each_register([&](int g, int t, int v) {
      const auto negated_sums = chains::splat_four_bytes<int16_t>(&in.tokens[t].terms[pair]);
      sums[g][t][v] = pinned(
          add_madd_words(sums[g][t][v], offsets(in.tiles[g]->scales, pair, v), negated_sums));
    });
  });
  In::each_register([&](int g, int t, int v) {
    const auto& scales = in.tiles[g]->scales;
    const Floats block =
        fma(load_scales(scales.scale + v * kVectorRows), to_floats(products[g][t][v]),
            load_scales(scales.offset_scale + v * kVectorRows) * to_floats(sums[g][t][v]));
    totals[g][t][v] = pinned(fma(block, splat<Floats>(in.tokens[t].scale), totals[g][t][v]));
  });
}

template <class Format>
struct GroupScaled : Format {
  using Method = typename Format::Method;
  using Activations = q8_k::Block;
  using Unpacked = decltype(unpack(typename Format::Block{}));
  static constexpr bool kAffine = k_quant::kHasOffsets<Unpacked>;
  using Scales = std::conditional_t<kAffine, AffineScales,
                                    SymmetricScales<k_quant::kElements / Unpacked::kGroup>>;

  static constexpr int kStepGroups = kStepElements / Unpacked::kGroup;
  // A step takes two chains if one would overflow, or would mix two groups in one element.
  static constexpr int kStepChains =
      Format::chain_fits(kStepRuns) && (Method::kSplitsRows || kStepGroups == 1) ? 1 : 2;
  static constexpr int kChainRuns = kStepRuns / kStepChains;

  struct Token {
    typename Method::Step steps[Format::kSteps];
    // Symmetric: where each chain starts. Affine: each group's sum, negated, as a word.
    int32_t terms[kAffine ? Format::kSteps / 2 : Format::kSteps * kStepChains];
    float scale;
  };

  // Inlined, it would use registers 16 to 31. Bochs, which runs the AVX-512 tiers on other CPUs,
  // miscomputes vpinsrb with those.
  [[gnu::noinline]] static void put(Scales& scales, int row, const typename Format::Block& block,
                                    int8_t* codes) {
    const Unpacked unpacked = unpack(block);
    scales.groups.put(row, unpacked.scales);
    scales.scale[row] = unpacked.scale;
    if constexpr (kAffine) {
      scales.offsets.put(row, unpacked.offsets);
      scales.offset_scale[row] = unpacked.offset_scale;
    }
    if constexpr (requires { Format::unpack_codes(block, codes); }) {
      Format::unpack_codes(block, codes);
    } else {
      std::memcpy(codes, unpacked.codes, sizeof unpacked.codes);
    }
  }

  TB_INLINE static void fill(Token& token, const Activations& a) {
    for (int s = 0; s < Format::kSteps; ++s) {
      const auto excess =
          Method::fill(token.steps[s], load<I8<32>>(a.codes + s * kStepElements), Format::kOffset);
      if constexpr (!kAffine && kStepChains == 1) {
        token.terms[s] = chains::start_of(excess);
      } else if constexpr (!kAffine) {
        token.terms[2 * s] = chains::start_of(low(excess));
        token.terms[2 * s + 1] = chains::start_of(high(excess));
      }
    }
    if constexpr (kAffine) {
      const I32<32> sums = madd_words(load<I16<32>>(a.sums), splat<I16<32>>(-1));
      store(token.terms, narrow(low(sums), high(sums)));
    }
    token.scale = a.scale;
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    typename In::template PerRegister<Ints> sums = {};
#pragma GCC unroll 1
    for (int s = 0; s < Format::kSteps; ++s) {
      unroll<kStepChains>([&](auto chain) { add_chain<chain>(sums, in, s); });
    }
    add_sums(totals, in, sums);
  }

 protected:
  // `sums` are those of the groups' products, each times its scale.
  template <class Totals, class In, class Sums>
  TB_INLINE static void add_sums(Totals& totals, const In& in, const Sums& sums) {
    if constexpr (kAffine) {
      add_affine<Format::kSteps / 2>(totals, in, sums, [](const Scales& scales, int pair, int v) {
        return scales.offsets.template words<0, 1>(2 * pair, v);
      });
    } else {
      add_scaled(
          totals, in, [](const Scales& scales) { return scales.scale; },
          [](const Token& a) { return a.scale; },
          [&](int g, int t, int v) { return sums[g][t][v]; });
    }
  }

  template <int kChain, class Sums, class In>
  TB_INLINE static void scale_chains(Sums& sums, const In& in, int s,
                                     const Chains<Method, In>& chains) {
    In::each_register([&](int g, int t, int v) {
      const auto& groups = in.tiles[g]->scales.groups;
      const int first = s * kStepGroups;
      if constexpr (Method::kSplitsRows) {
        const auto scales = groups.template words<0, kStepGroups - 1>(first, v);
        sums[g][t][v] = pinned(sums[g][t][v] + madd_words(chains.sums[g][t][v], scales));
      } else {
        const Ints scales = groups.ints(first + kChain, v);
        sums[g][t][v] = pinned(sums[g][t][v] + chains.sums[g][t][v] * scales);
      }
    });
  }

 private:
  template <int kChain, class Sums, class In>
  TB_INLINE static void add_chain(Sums& sums, const In& in, int s) {
    Chains<Method, In> chains{};
    if constexpr (!kAffine) {
      chains.begin(in, [&](const Token& a) { return &a.terms[s * kStepChains + kChain]; });
    }
    chains.template add<kChain * kChainRuns, kChainRuns>(
        in, s, [&](const Token& a) -> auto& { return a.steps[s]; });
    scale_chains<kChain>(sums, in, s, chains);
  }
};

}  // namespace tb::panel
