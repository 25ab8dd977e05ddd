// Q3_K blocks as vectors, and the bodies of its row-by-row kernels.
#pragma once

#include "common/grouped_dot.h"
#include "common/k_dot.h"
#include "formats/q3_k.h"

namespace tb::q3_k::dot {

using namespace simd;

struct Vectors {
  using Block = q3_k::Block;
  static constexpr int kBias = kCheapSignedDot ? 0 : 4;

  TB_INLINE static auto codes(const Block& block, int chunk) {
    const U8<kWidth> low_bits = fields<2, 32>(block.low, chunk);
    const U8<kWidth> high_bit = shifted_fields<1, 32>(block.high, chunk, 2);
    if constexpr (kBias == 0) {
      return as<int8_t>(low_bits - ((high_bit ^ 0xff) & 4));
    } else {
      return low_bits | (high_bit & 4);
    }
  }

  TB_INLINE static I8<16> scales(const Block& block) {
    uint64_t low_bytes = 0;
    uint32_t high_bytes = 0;
    std::memcpy(&low_bytes, block.scales_low, sizeof low_bytes);
    std::memcpy(&high_bytes, block.scales_high, sizeof high_bytes);
    const U32<16> low_bits =
        as<uint32_t>(splat<Vec<uint64_t, 16>>(low_bytes)) >> U32<16>{0, 0, 4, 4};
    const U32<16> high_bits = splat<U32<16>>(high_bytes) >> U32<16>{0, 2, 4, 6};
    return as<int8_t>((low_bits & 0x0f0f0f0f) | ((high_bits << 4) & 0x30303030)) - 32;
  }
};

class Decoded {
 public:
  using Block = q3_k::Block;
  using Codes = CodesOf<Vectors>;
  static constexpr uint32_t kFlags = kAcceptsMinus128;

  TB_INLINE explicit Decoded(const Block* block)
      : scales_(scale_words(Vectors::scales(*block))), scale_(splat_half<32>(block->scale)) {
#pragma GCC unroll 8
    for (int chunk = 0; chunk < kChunks; ++chunk) keep(chunk, Vectors::codes(*block, chunk));
  }

  [[nodiscard]] TB_INLINE F32<32> terms(const Span<q8_ks::Block>& a) const {
    const I16<32> sums = sums_of_16(
        [&](int r) { return add_dot(ChunkSums{}, codes_[r], a.codes<kRegisterBytes>(r)); });
    return scale_ * to_floats(madd_words(sums - a.sums() * int16_t{Vectors::kBias}, scales_));
  }

 private:
  template <class V>
  TB_INLINE void keep(int index, V codes) {
    if constexpr (Register<V>) {
      codes_[index] = codes;
    } else {
      keep(2 * index, codes.low);
      keep(2 * index + 1, codes.high);
    }
  }

  Vec<Element<Codes>, kRegisterBytes> codes_[kSpan / kRegisterBytes];
  I16<32> scales_;
  F32<32> scale_;
};

using ByQ8k = SymmetricDot<Vectors>;
using ByQ8ks = GroupedDot<Decoded, q8_ks::Block>;

}  // namespace tb::q3_k::dot
