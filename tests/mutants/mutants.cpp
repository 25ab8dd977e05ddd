// One Q8_0 kernel with a packer, prepared activations and scratch, and a mutant of it for each
// fault below. test_mutants.py requires every mutant to be found wrong, and `right` never.
#include <tierbench/kernel.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "formats/q8_0.h"

namespace {

// Faults that any product of a suitable shape shows.
#define SMALL_FAULTS(X)    \
  X(saturates_pairs)       \
  X(drops_remainder_13)    \
  X(index_wraps_at_32768)  \
  X(skips_odd_last_token)  \
  X(token_index_is_a_byte) \
  X(ignores_out_stride)    \
  X(ignores_row_begin)     \
  X(adds_to_output)        \
  X(expects_zero_scratch)  \
  X(flushes_small_scales)  \
  X(drops_scale_sign)      \
  X(assumes_dense_tokens)  \
  X(prepares_from_zero)    \
  X(packs_whole_quads)     \
  X(loads_next_block)      \
  X(leaves_rounding_mode)  \
  X(shares_its_sums)

// Faults of paths that only a model's own shapes take. Those named `model_` are in matrices that
// no other level has.
#define LARGE_FAULTS(X)              \
  X(large_panel_overwrites)          \
  X(large_corner_tile_is_skipped)    \
  X(large_one_element_is_off)        \
  X(large_scales_in_half_precision)  \
  X(large_repeated_call_is_skipped)  \
  X(large_result_kept_by_prefix)     \
  X(large_first_row_kept_by_shape)   \
  X(large_staging_is_shared)         \
  X(large_scratch_overrun)           \
  X(large_output_overrun)            \
  X(large_prepared_overrun)          \
  X(large_pack_overrun)              \
  X(large_skips_every_other_call)    \
  X(large_wears_out)                 \
  X(large_rounding_mode_on_a_worker) \
  X(large_calls_exit)                \
  X(large_ends_the_process)          \
  X(large_recurses_without_end)      \
  X(model_head_tail_is_stale)        \
  X(model_narrow_batch_swaps_tokens)

#define NAME(fault) fault,
// NOLINTNEXTLINE(readability-identifier-naming): they are the kernels' names
enum Fault : uint8_t { right, SMALL_FAULTS(NAME) LARGE_FAULTS(NAME) };

using Block = tb::q8_0::Block;
constexpr int64_t kBlock = 32;
constexpr int64_t kMostBlocks = 2048;

// SmolLM2's hidden size and feed-forward width, and the `kernel` cell of the tests.
constexpr int64_t kHidden = 576;
constexpr int64_t kWidth = 1536;
constexpr int64_t kKernelLength = 2880;

bool is_large(int64_t rows, int64_t k) {
  return (rows == kWidth && k == kHidden) || (rows >= 32 && k == kKernelLength);
}

size_t blocks_bytes(int64_t rows, int64_t k) { return rows * (k / kBlock) * sizeof(Block); }

size_t scratch_bytes(int64_t tokens, int64_t /*k*/) { return tokens * sizeof(float); }

template <Fault F>
void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  std::memcpy(packed, plain, blocks_bytes(F == packs_whole_quads ? rows / 4 * 4 : rows, k));
  if (F == large_pack_overrun && is_large(rows, k))
    std::memset(static_cast<char*>(packed) + blocks_bytes(rows, k), 0, sizeof(Block));
}

template <Fault F>
void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  auto* const rows = static_cast<char*>(prepared);
  const size_t bytes = blocks_bytes(1, k);
  for (int64_t t = begin; t < end; ++t) {
    const void* from = F == assumes_dense_tokens
                           ? static_cast<const char*>(tokens.quantized[0]) + t * bytes
                           : tokens.quantized[t];
    std::memcpy(rows + (F == prepares_from_zero ? t - begin : t) * bytes, from, bytes);
  }
  if (F == large_prepared_overrun && k == kWidth && end == tokens.count && end == 40)
    std::memset(rows + end * bytes, 0, sizeof(Block));
}

template <Fault F>
int32_t products(const Block& w, const Block& x) {
  int32_t sum = 0;
  if constexpr (F == saturates_pairs) {
    // As if the weights were made unsigned for pmaddubsw.
    for (int i = 0; i < kBlock; i += 2) {
      const int pair = (w.codes[i] + 128) * x.codes[i] + (w.codes[i + 1] + 128) * x.codes[i + 1];
      sum += std::clamp(pair, -32768, 32767) - 128 * (x.codes[i] + x.codes[i + 1]);
    }
  } else {
    for (int i = 0; i < kBlock; ++i) sum += w.codes[i] * x.codes[i];
  }
  return sum;
}

template <Fault F>
float dot(const Block* w, const Block* x, int64_t blocks, bool large) {
  if (F == drops_remainder_13 && blocks > 16 && blocks % 16 == 13) --blocks;
  float sum = 0;
  for (int64_t b = 0; b < blocks; ++b) {
    if (F == large_panel_overwrites && large && b % 16 == 0) sum = 0;
    float scale = to_float(w[b].scale);
    if (F == flushes_small_scales && std::fabs(scale) < 0x1p-14F) scale = 0;
    if (F == drops_scale_sign) scale = std::fabs(scale);
    scale *= to_float(x[b].scale);
    if (F == large_scales_in_half_precision && large)
      scale = std::bit_cast<float>(std::bit_cast<uint32_t>(scale) & ~0x1fffU);
    sum +=
        scale * static_cast<float>(products<F>(w[b], x[F == index_wraps_at_32768 ? b % 1024 : b]));
    if (F == loads_next_block)
      static_cast<void>(*static_cast<const volatile int8_t*>(&w[b + 2].codes[0]));
  }
  return sum;
}

// NOLINTNEXTLINE(misc-no-recursion): that is the fault
int64_t descend(const volatile int64_t* above) {
  const volatile int64_t depth = *above + 1;
  return depth < 0 ? 0 : descend(&depth) + depth;
}

// What some mutants do before they multiply. True if they then skip the work.
template <Fault F>
bool begin_large_call(const tb_product& p) {
  if (F == large_calls_exit) std::exit(0);
  if (F == large_ends_the_process) _exit(3);
  if (F == large_recurses_without_end) descend(&p.k);
  if (F == large_rounding_mode_on_a_worker && gettid() != getpid()) std::fesetround(FE_UPWARD);
  if (F == large_scratch_overrun) static_cast<float*>(p.scratch)[p.tokens.count] = 0;
  if (F == large_output_overrun && p.row_end == p.rows) p.out[p.tokens.count * p.out_stride] = 0;

  static thread_local tb_product last;
  static thread_local Block last_prefix;
  static thread_local int calls;
  const bool same_call =
      last.weights == p.weights && last.out == p.out && last.row_begin == p.row_begin;
  const bool same_prefix = std::memcmp(&last_prefix, p.prepared, sizeof(Block)) == 0;
  const bool written = !std::isnan(p.out[p.row_begin]);
  last = p;
  std::memcpy(&last_prefix, p.prepared, sizeof(Block));
  if (F == large_skips_every_other_call) return ++calls % 2 == 1;
  if (F == large_wears_out) return ++calls > 20;
  if (F == large_result_kept_by_prefix) return same_call && same_prefix && written;
  return F == large_repeated_call_is_skipped && same_call;
}

template <Fault F>
const Block* weight_row(const tb_product& p, int64_t r, bool large) {
  const Block* row = static_cast<const Block*>(p.weights) + r * (p.k / kBlock);
  if (F == large_staging_is_shared && large) {
    static Block staged[kMostBlocks];
    return std::copy_n(row, p.k / kBlock, staged) - p.k / kBlock;
  }
  if (F == large_first_row_kept_by_shape && large && r == 0) {
    // One copy for all threads: with one each, two matrices could both come out right.
    static Block kept[kMostBlocks];
    static int64_t kept_k;
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    if (kept_k != p.k) std::copy_n(row, p.k / kBlock, kept);
    kept_k = p.k;
    return kept;
  }
  return row;
}

template <Fault F>
const Block* token_row(const tb_product& p, int64_t t) {
  if (F == token_index_is_a_byte) t %= 256;
  if (F == model_narrow_batch_swaps_tokens && p.rows == kHidden / 3 && p.k == kHidden && t >= 40)
    t ^= 1;
  return static_cast<const Block*>(p.prepared) + t * (p.k / kBlock);
}

template <Fault F>
void store(const tb_product& p, int64_t r, int64_t t, float sum, bool large) {
  const int64_t tokens = p.tokens.count;
  if (F == skips_odd_last_token && tokens > 4 && tokens % 2 == 1 && t == tokens - 1) return;
  if (F == large_corner_tile_is_skipped && large && r >= p.rows - 4 && t >= 32) return;
  if (F == model_head_tail_is_stale && p.k == kHidden && p.rows > kWidth && r == p.rows - 1) return;
  if (F == large_one_element_is_off && large && r == 17 && t == 33) sum += 0.01F;
  float& out = p.out[t * (F == ignores_out_stride ? p.rows : p.out_stride) + r];
  out = F == adds_to_output ? out + sum : sum;
}

template <Fault F>
void multiply(const tb_product* product) {
  const tb_product& p = *product;
  const bool large = is_large(p.rows, p.k);
  if (large && begin_large_call<F>(p)) return;
  if (F == leaves_rounding_mode && p.tokens.count == 3) std::fesetround(FE_TOWARDZERO);

  static float shared_sums[4096];
  volatile float* const sums = F == shares_its_sums ? shared_sums : static_cast<float*>(p.scratch);
  for (int64_t r = F == ignores_row_begin ? 0 : p.row_begin; r < p.row_end; ++r) {
    const Block* row = weight_row<F>(p, r, large);
    for (int64_t t = 0; t < p.tokens.count; ++t) {
      const float before = F == expects_zero_scratch && r == p.row_begin ? sums[t] : 0;
      sums[t] = before + dot<F>(row, token_row<F>(p, t), p.k / kBlock, large);
    }
    for (int64_t t = 0; t < p.tokens.count; ++t) store<F>(p, r, t, sums[t], large);
  }
}

template <Fault F>
constexpr tb_kernel mutant(const char* name) {
  return {.name = name,
          .summary = "a mutant",
          .source = __FILE__,
          .weight_format = "q8_0",
          .activation_format = "q8_0",
          .exactness = TB_REORDERED,
          .layout = name,
          .packed_bytes = blocks_bytes,
          .pack = pack<F>,
          .prepared_bytes = blocks_bytes,
          .prepare = prepare<F>,
          .scratch_bytes = scratch_bytes,
          .multiply = multiply<F>,
          .row_granule = 1,
          .token_granule = 1,
          .tile_tokens = 1};
}

#define REGISTER(fault)                                        \
  constexpr tb_kernel kKernel_##fault = mutant<fault>(#fault); \
  TB_REGISTER_KERNEL(kKernel_##fault);
REGISTER(right)
SMALL_FAULTS(REGISTER)
LARGE_FAULTS(REGISTER)

}  // namespace
