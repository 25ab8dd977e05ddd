/* One line that makes a kernel of a ggml-style dot product, in C or C++:
 *
 *   void my_dot(int n, float* s, size_t bs, const void* vx, size_t bx, const void* vy, size_t by,
 *               int nrc) { ... }
 *   TB_VEC_DOT(q4_0, my_dot)
 *
 * The kernel takes the function's name, reads the activations that ggml pairs with the format, and
 * may add its floats in any order. `nrc` is always 1. A `file:` arm need not include this header.
 */
#ifndef TIERBENCH_VEC_DOT_H
#define TIERBENCH_VEC_DOT_H

#include <tierbench/kernel.h>

/* Weight format, activation format, and the elements and bytes of a block. A module cannot link the
 * catalogue, so a test holds these to it. */
#define TB_FORMAT_q8_0 "q8_0", "q8_0", 32, 34
#define TB_FORMAT_q4_0 "q4_0", "q8_0", 32, 18
#define TB_FORMAT_q3_k "q3_k", "q8_k", 256, 110
#define TB_FORMAT_q4_k "q4_k", "q8_k", 256, 144
#define TB_FORMAT_q5_k "q5_k", "q8_k", 256, 176
#define TB_FORMAT_q6_k "q6_k", "q8_k", 256, 210
#define TB_FORMAT_q1_0 "q1_0", "q8_0", 128, 18
#define TB_FORMAT_q2_0 "q2_0", "q8_0", 64, 18
#define TB_FORMAT_pq2_0 "pq2_0", "q8_0", 128, 34
#define TB_FORMAT_ptq1_0 "ptq1_0", "q8_0", 128, 28
#define TB_FORMAT_tq1_0 "tq1_0", "q8_k", 256, 54
#define TB_FORMAT_tq2_0 "tq2_0", "q8_k", 256, 66
/* As ggml spells them. */
#define TB_FORMAT_q3_K TB_FORMAT_q3_k
#define TB_FORMAT_q4_K TB_FORMAT_q4_k
#define TB_FORMAT_q5_K TB_FORMAT_q5_k
#define TB_FORMAT_q6_K TB_FORMAT_q6_k

#define TB_VEC_DOT(format, function) \
  TB_VEC_DOT_SPREAD_(function, TB_PASTE(tb_vec_dot_, __COUNTER__), TB_FORMAT_##format)

#define TB_VEC_DOT_SPREAD_(...) TB_VEC_DOT_OF_A_KNOWN_FORMAT(__VA_ARGS__)

/* Named for the message that a compiler gives when the format is not among those above. */
#define TB_VEC_DOT_OF_A_KNOWN_FORMAT(function, id, weights, activations, elements, bytes) \
  TB_LIFT_VEC_DOT(TB_PASTE(id, _multiply), function, elements, bytes)                     \
  static const tb_kernel id = {                                                           \
      .name = #function,                                                                  \
      .summary = "a ggml-style vec_dot",                                                  \
      .source = __FILE__,                                                                 \
      .weight_format = weights,                                                           \
      .activation_format = activations,                                                   \
      .exactness = TB_REORDERED,                                                          \
      .multiply = TB_PASTE(id, _multiply),                                                \
      .row_granule = 1,                                                                   \
      .token_granule = 1,                                                                 \
      .tile_tokens = 1,                                                                   \
  };                                                                                      \
  TB_REGISTER_KERNEL(id);

#endif
