// A Q8_0 kernel for AVX2, with slowdowns that a macro plants. Each row is padded to groups of
// eight blocks: their f16 scales, and after a cache line their codes.
#include <tierbench/ggml_names.h>
#include <tierbench/kernel.h>

namespace {

#ifdef SPLIT_LOADS
constexpr int64_t kFirstCode = 48;
#else
constexpr int64_t kFirstCode = 64;
#endif
#ifdef ONE_CHAIN
constexpr int64_t kChains = 1;
#else
constexpr int64_t kChains = 4;
#endif
#ifdef SPILLS
using Sums = volatile __m256;
#else
using Sums = __m256;
#endif
constexpr int64_t kGroupBytes = 64 + 256;

size_t size_of(int64_t rows, int64_t k) { return rows * ((k + 255) / 256) * kGroupBytes; }

void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  const auto* block = static_cast<const block_q8_0*>(plain);
  memset(packed, 0, size_of(rows, k));
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t b = 0; b < k / 32; ++b, ++block) {
      char* group = static_cast<char*>(packed) + size_of(r, k) + b / 8 * kGroupBytes;
      memcpy(group + b % 8 * 2, &block->d, 2);
      memcpy(group + kFirstCode + b % 8 * 32, block->qs, 32);
    }
  }
}

void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  for (int64_t t = begin; t < end; ++t)
    pack(tokens.quantized[t], 1, k, static_cast<char*>(prepared) + size_of(t, k));
}

inline float total_of(__m256 v) {
  __m128 four = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
  four = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_add_ss(four, _mm_movehdup_ps(four)));
}

// Of block `b` of the two groups, in every element.
inline __m256 scale_of(const char* w, const char* a, int64_t b) {
#ifdef SCALAR_HALVES
  uint16_t halves[2];
  memcpy(halves, w + 2 * b, 2);
  memcpy(halves + 1, a + 2 * b, 2);
  float product = 1;
  for (int i = 0; i < 2; ++i) {
    const float size = tb_float_of_bits((halves[i] & 0x7fffU) << 13) * 0x1p112F;
    product *= (halves[i] & 0x8000) != 0 ? -size : size;
  }
  return _mm256_set1_ps(product);
#else
  const __m256 all =
      _mm256_mul_ps(_mm256_cvtph_ps(_mm_load_si128(reinterpret_cast<const __m128i*>(w))),
                    _mm256_cvtph_ps(_mm_load_si128(reinterpret_cast<const __m128i*>(a))));
  return _mm256_permutevar8x32_ps(all, _mm256_set1_epi32(static_cast<int>(b)));
#endif
}

inline __m256i codes_at(const char* codes) {
#ifdef STALLED_LOADS
  volatile union {
    __m128i halves[2];
    __m256i whole;
  } copy;
  for (int i = 0; i < 2; ++i)
    copy.halves[i] = _mm_loadu_si128(reinterpret_cast<const __m128i*>(codes) + i);
  return copy.whole;
#else
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes));
#endif
}

inline float dot(const char* w, const char* a, int64_t k) {
  Sums sums[4] = {};
  float total = 0;
  for (int64_t first = 0; first < k; first += 256, w += kGroupBytes, a += kGroupBytes) {
#pragma GCC unroll 8
    for (int64_t b = 0; b < 8; ++b) {
      const __m256i x = codes_at(w + kFirstCode + 32 * b);
      const __m256i y =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(a + kFirstCode + 32 * b));
      const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(x), _mm256_sign_epi8(y, x));
      const __m256 products = _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
#ifdef HORIZONTAL_SUM
      total += _mm256_cvtss_f32(scale_of(w, a, b)) * total_of(products);
#else
      sums[b % kChains] = _mm256_fmadd_ps(scale_of(w, a, b), products, sums[b % kChains]);
#endif
    }
  }
  return total + total_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

void multiply(const tb_product* p) {
  for (int64_t t = 0; t < p->tokens.count; ++t) {
    const char* a = static_cast<const char*>(p->prepared) + size_of(t, p->k);
    for (int64_t r = p->row_begin; r < p->row_end; ++r)
      p->out[t * p->out_stride + r] =
          dot(static_cast<const char*>(p->weights) + size_of(r, p->k), a, p->k);
  }
}

const tb_kernel kKernel = {.name = "planted",
                           .weight_format = "q8_0",
                           .activation_format = "q8_0",
                           .exactness = TB_REORDERED,
                           .layout = "groups",
                           .packed_bytes = size_of,
                           .pack = pack,
                           .prepared_bytes = size_of,
                           .prepare = prepare,
                           .multiply = multiply,
                           .row_granule = 1,
                           .token_granule = 1,
                           .tile_tokens = 1};

}  // namespace

TB_REGISTER_KERNEL(kKernel);
