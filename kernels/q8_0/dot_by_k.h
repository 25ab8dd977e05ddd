// The bodies of the row-by-row kernels for Q8_0 weights by Q8_K and Q8_KS activations.
#pragma once

#include "common/grouped_dot.h"
#include "common/q8_0_vectors.h"

namespace tb::q8_0::dot_by_k {

using namespace simd;

class Decoded {
  // vpdpbusd takes weights raised by 128, and the activations' stored sums undo that.
  static constexpr bool kBiased = kHasByteDot && !kCheapSignedDot;

 public:
  using Block = q8_0::Block;
  using Codes = std::conditional_t<kBiased, U8<kWidth>, I8<kWidth>>;
  static constexpr uint32_t kFlags = kBiased ? kAcceptsMinus128 : kSignedDotFlags;

  TB_INLINE explicit Decoded(const Block* blocks) : blocks_(blocks) {
    const auto halves = generate<U16<16>>([&](int b) { return blocks[b].scale.bits; });
    scales_ = load_halves<32>(&halves);
  }

  template <class Activations>
  [[nodiscard]] TB_INLINE F32<32> terms(const Span<Activations>& a) const {
    I32<32> sums = sums_of_32<false>(
        [&](int chunk) { return add_dot(ChunkSums{}, codes(chunk), a.codes(chunk)); });
    if constexpr (kBiased) sums = add_madd_words(sums, splat<I16<32>>(-128), a.sums());
    return scales_ * to_floats(sums);
  }

 private:
  [[nodiscard]] TB_INLINE Codes codes(int64_t chunk) const {
    const I8<kWidth> values = codes_of<kWidth>(blocks_ + chunk * (kWidth / Block::kElements));
    return as<Element<Codes>>(as<uint8_t>(values) ^ uint8_t{kBiased ? 0x80 : 0});
  }

  const Block* blocks_;
  F32<32> scales_;
};

// One activation scale per 256 is coarser than the one per 32 that ggml gives Q8_0.
using ByQ8k = GroupedDot<Decoded, q8_k::Block, TB_REQUANTIZED>;
using ByQ8ks = GroupedDot<Decoded, q8_ks::Block>;

}  // namespace tb::q8_0::dot_by_k
