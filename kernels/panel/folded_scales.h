// The scheme of Q3_K on tiers with a byte dot product. panel/one_scale.h says what a scheme has.
//
// A code times its group's scale lies in -124..128, so its negative is a signed byte. With the two
// multiplied, one chain takes a whole block.
#pragma once

#include "panel/group_scales.h"
#include "panel/one_scale.h"

namespace tb::panel {

template <class Format>
struct FoldedScales : GroupScaled<Format> {
  using Grouped = GroupScaled<Format>;
  using Method = typename Format::Method;
  static constexpr int kBias = Method::bias(128, 0);
  static constexpr uint32_t kEachByte = 0x01010101;
  // Folding takes a multiplication for each run, and scaling chains one for each token and four
  // runs.
  static constexpr int kFoldFrom = 6;
  // With 32 registers, the chains of eight tokens take half of them.
  static constexpr int kTileTokens = kRegisters / kVectors >= 16 ? 8 : kUsualTokens;

  struct Token : Grouped::Token {
    int32_t start;
  };

  TB_INLINE static void fill(Token& token, const q8_k::Block& a) {
    Grouped::fill(token, a);
    token.start = sum(madd_words(load<I16<32>>(a.sums), splat<I16<32>>(-kBias)));
  }

  // One multiplication serves four bytes: every byte of the result is in range, so none borrows.
  TB_INLINE static chains::Bytes adjust(chains::Bytes codes, const SymmetricScales<16>& scales,
                                        int run, int vector) {
    static_assert(Format::kOffset == 4);
    const auto scale = as<uint32_t>(scales.groups.ints(run / 4, vector));
    // 4 * scale in each byte, by shifts: the multipliers are busy.
    const auto two_bytes = (scale << 2) + (scale << 10);
    const auto at_code_0 = two_bytes + (two_bytes << 16) + 128 * kEachByte;
    const auto biased = at_code_0 - as<uint32_t>(codes) * scale;
    return as<uint8_t>(biased ^ (128 - kBias) * kEachByte);
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    if constexpr (In::kBits == 8) {
      add_as_one_chain<Format>(totals, in, -1);
    } else if constexpr (In::kTokens >= kFoldFrom) {
      add_as_one_chain<Format, FoldedScales>(totals, in, -1);
    } else {
      Grouped::add_block(totals, in);
    }
  }
};

}  // namespace tb::panel
