// Chains of byte products with one 32-bit element for each row, so that no horizontal sum remains.
//
// A *run* is four weights of each row of a register, and a *step* is eight runs. A *chain* adds up
// several runs before anything is scaled. Weights are stored above their value by a bias, and a
// chain starts at what that adds, negated. It may wrap around on the way; only its end must fit.
//
// A method has:
//   Sums, Step            a chain's register; one token's activations for a step
//   arrange(codes)        puts a step's 32 elements in the order of its runs
//   bias(offset, byte)    what is added to byte `byte` of a run whose codes begin at -offset
//   fill(step, codes, offset)   fills a Step, and returns what the bias adds in each run
//   kPasses, operand<pass>(w), run<i>(step)   the passes over a run of weights, and for the i-th
//                         pass of a step a function that adds its products to a chain
//   widen(chain)          the chain's total for each row
#pragma once

#include "tiers/outer_product.h"

namespace tb::simd::chains {

using Bytes = U8<kRegisterBytes>;
using Words = I16<kRegisterBytes>;
using Ints = I32<kRegisterBytes>;

inline constexpr int kStepElements = 32;
inline constexpr int kStepRuns = 8;

template <class T>
TB_INLINE auto splat_four_bytes(const void* source) {
  return as<T>(load_splat<int32_t, kRegisterBytes>(source));
}

// What the methods below have unless they say otherwise.
struct Defaults {
  using Sums = Ints;
  struct Step {
    int8_t codes[kStepElements];
  };
  static constexpr char kInitial = 'd';  // for the names of layouts
  static constexpr int kPasses = 1;
  static constexpr bool kSplitsRows = false;
  static constexpr bool kMultipliesWords = true;  // as fast as it does 32-bit elements
  static constexpr bool kTakesMinus128 = true;

  TB_INLINE static I8<32> arrange(I8<32> codes) { return codes; }
  static constexpr int bias(int offset, int /*byte*/) { return offset; }
  template <int kPass>
  TB_INLINE static Bytes operand(Bytes w) {
    return w;
  }
  TB_INLINE static Ints widen(Ints sums) { return sums; }
};

// Without a byte dot product, short codes add up in 16 bits: two instructions for each run. A row's
// first word takes the step's first 16 elements and its second word the others, so that one
// instruction widens both and gives each its own scale.
struct InWords : Defaults {
  using Sums = Words;
  static constexpr bool kSplitsRows = true;
  static constexpr char kInitial = 'w';
  static constexpr const char* kRoof = "int16_sums";
  static constexpr const char* kInstructions = TB_MADD_BYTES_INSTRUCTIONS;

  TB_INLINE static I8<32> arrange(I8<32> codes) {
    const auto first = as<int16_t>(low(codes));
    const auto second = as<int16_t>(high(codes));
    return as<int8_t>(concat(interleave_low(first, second), interleave_high(first, second)));
  }
  TB_INLINE static I16<32> fill(Step& step, I8<32> codes, int offset) {
    const I8<32> runs = arrange(codes);
    store(step.codes, runs);
    return madd_bytes(splat<U8<32>>(static_cast<uint8_t>(offset)), runs);
  }
  template <int kIndex>
  TB_INLINE static auto run(const Step& step) {
    return [a = splat_four_bytes<int8_t>(step.codes + 4 * kIndex)](Words sums, Bytes w) {
      return as<int16_t>(as<uint16_t>(sums) + as<uint16_t>(madd_bytes(w, a)));
    };
  }
  TB_INLINE static Ints widen(Words sums) { return madd_words(sums, splat<Words>(1)); }
};

#if defined(__aarch64__)

// sdot by element. It reads weights as signed, so whole bytes get no bias.
struct ByDots : Defaults {
  using Step = outer::TokenCodes;
  static constexpr bool kMultipliesWords = false;
  static constexpr bool kTakesMinus128 = kExactSignedDot;
  static constexpr const char* kRoof = "signed_dot";
  static constexpr const char* kInstructions = TB_DOT_INSTRUCTIONS;

  static constexpr int bias(int offset, int /*byte*/) { return offset % 128; }
  TB_INLINE static I32<32> fill(Step& step, I8<32> codes, int offset) {
    step.fill(codes);
    return dot_unsigned(I32<32>{}, splat<U8<32>>(static_cast<uint8_t>(bias(offset, 0))), codes);
  }
  template <int kIndex>
  TB_INLINE static auto run(const Step& step) {
    return [add = step.run<kIndex>()](Ints sums, Bytes w) { return add(sums, as<int8_t>(w)); };
  }
};

using ForWholeBytes = ByDots;

#else

// vpdpbusd, with four activations broadcast from memory.
struct ByDots : Defaults {
  static constexpr const char* kRoof = "unsigned_dot";
  static constexpr const char* kInstructions = TB_DOT_INSTRUCTIONS;

  TB_INLINE static I32<32> fill(Step& step, I8<32> codes, int offset) {
    store(step.codes, codes);
    return dot_unsigned(I32<32>{}, splat<U8<32>>(static_cast<uint8_t>(offset)), codes);
  }
  template <int kIndex>
  TB_INLINE static auto run(const Step& step) {
    return [a = splat_four_bytes<int8_t>(step.codes + 4 * kIndex)](Ints sums, Bytes w) {
      return dot_unsigned(sums, w, a);
    };
  }
};

// Whole bytes saturate vpmaddubsw, and moving their signs costs a third turn on the multipliers.
// So two weights are read as the word w = 256 * high + low, with `low` biased to be unsigned, and
//   low * a + high * b = w * a + (w >> 8) * (b - 256 * a),
// whose last factor fits a word unless a is -128.
struct ByWordProducts : Defaults {
  struct Step {
    int16_t factors[2][kStepElements / 2];  // [pass]
  };
  static constexpr char kInitial = 'p';
  static constexpr int kPasses = 2;
  static constexpr bool kTakesMinus128 = false;
  static constexpr const char* kRoof = "unsigned_dot";
  static constexpr const char* kInstructions = TB_MNEMONIC("pmaddwd");

  static constexpr int bias(int offset, int byte) { return byte % 2 == 0 ? offset : 0; }
  TB_INLINE static I32<32> fill(Step& step, I8<32> codes, int offset) {
    const auto times_256 = as<int16_t>(as<uint16_t>(codes) << 8);
    store(step.factors[0], times_256 >> 8);
    store(step.factors[1], (as<int16_t>(codes) >> 8) - times_256);
    return madd_words(times_256 >> 8, splat<I16<32>>(static_cast<int16_t>(offset)));
  }
  template <int kPass>
  TB_INLINE static Bytes operand(Bytes w) {
    return kPass == 0 ? w : as<uint8_t>(as<int16_t>(w) >> 8);
  }
  template <int kIndex>
  TB_INLINE static auto run(const Step& step) {
    return [a = splat_four_bytes<int16_t>(step.factors[kIndex % 2] + 2 * (kIndex / 2))](Ints sums,
                                                                                        Bytes w) {
      return as<int32_t>(as<uint32_t>(sums) + as<uint32_t>(madd_words(as<int16_t>(w), a)));
    };
  }
};

using ForWholeBytes = std::conditional_t<kHasByteDot, ByDots, ByWordProducts>;

#endif

template <int kBits>
using MethodFor =
    std::conditional_t<kBits == 8, ForWholeBytes, std::conditional_t<kHasByteDot, ByDots, InWords>>;

// Adds elements as unsigned ones, which wrap around.
template <class V>
TB_INLINE V wrapping_sum(V a, V b) {
  using Unsigned = std::make_unsigned_t<Element<V>>;
  return as<Element<V>>(as<Unsigned>(a) + as<Unsigned>(b));
}

// The four bytes at which a chain starts, from what `fill` returned for its runs.
template <class V>
TB_INLINE int32_t start_of(V excess) {
  using Unsigned = std::make_unsigned_t<Element<V>>;
  const auto negated = decltype(as<Unsigned>(excess)){} - as<Unsigned>(excess);
  return reduce(as<int32_t>(negated), [](auto a, auto b) {
    return as<int32_t>(wrapping_sum(as<Element<V>>(a), as<Element<V>>(b)));
  });
}

// The same for a step that is one chain, or two of four runs each.
template <class V, size_t kChains>
TB_INLINE void set_starts(int32_t (&starts)[kChains], V excess) {
  if constexpr (kChains == 1) {
    starts[0] = start_of(excess);
  } else {
    starts[0] = start_of(low(excess));
    starts[1] = start_of(high(excess));
  }
}

}  // namespace tb::simd::chains
