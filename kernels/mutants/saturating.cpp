// Biases the weights to unsigned, which is right for vpdpbusd, but then adds pairs of products in
// saturating int16, as vpmaddubsw does.
// Tiers: ssse3 neon
#ifdef __x86_64__
#include <tmmintrin.h>
#else
#include <arm_neon.h>
#endif

#include <bit>
#include <cstring>

#include "mutants/mutant.h"

namespace tb::mutants::saturating {

using Bytes = int8_t __attribute__((vector_size(16)));
using Words = int16_t __attribute__((vector_size(16)));

Words multiply_pairs(Bytes unsigned_codes, Bytes signed_codes) {
#ifdef __x86_64__
  return std::bit_cast<Words>(_mm_maddubs_epi16(std::bit_cast<__m128i>(unsigned_codes),
                                                std::bit_cast<__m128i>(signed_codes)));
#else
  const auto u = std::bit_cast<uint16x8_t>(unsigned_codes);
  const auto s = std::bit_cast<int16x8_t>(signed_codes);
  const int16x8_t even = vreinterpretq_s16_u16(u & 0xff) * ((s << 8) >> 8);
  const int16x8_t odd = vreinterpretq_s16_u16(u >> 8) * (s >> 8);
  return std::bit_cast<Words>(vqaddq_s16(even, odd));
#endif
}

int32_t block_dot(const Block& weights, const Block& activations) {
  int32_t sum = 0;
  for (size_t first = 0; first < Block::kElements; first += sizeof(Bytes)) {
    Bytes w;
    Bytes a;
    std::memcpy(&w, weights.codes + first, sizeof w);
    std::memcpy(&a, activations.codes + first, sizeof a);
    const Words pairs = multiply_pairs(w ^ INT8_MIN, a);
    for (int i = 0; i < 8; ++i) sum += pairs[i] - 128 * (a[2 * i] + a[2 * i + 1]);
  }
  return sum;
}

float dot(const Block* weights, const Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    const float scale = to_float(weights[b].scale) * to_float(activations[b].scale);
    sum += scale * static_cast<float>(block_dot(weights[b], activations[b]));
  }
  return sum;
}

constexpr tb_kernel kKernel = mutant<dot>("saturating", __FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::mutants::saturating
