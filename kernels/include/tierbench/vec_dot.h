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

#include <tierbench/formats.h>
#include <tierbench/kernel.h>

/* The rows of the table as constants, since a module cannot link the catalogue. */
#define TB_FORMAT_CONSTANTS_(name, gguf_type, elements, bytes, activations)              \
  enum { tb_format_##name##_elements = (elements), tb_format_##name##_bytes = (bytes) }; \
  static const char tb_format_##name##_name[] __attribute__((unused)) = #name;           \
  static const char tb_format_##name##_activations[] __attribute__((unused)) = #activations;
#define TB_NO_CONSTANTS_(...)
TB_FORMATS(TB_FORMAT_CONSTANTS_, TB_NO_CONSTANTS_, TB_FORMAT_CONSTANTS_, TB_NO_CONSTANTS_)

/* Makes a fork's own type known to TB_VEC_DOT, under the name that the fork prints:
 *   TB_FORMAT(iq2_k, 256, 76, q8_k)
 * The numbers are the elements and bytes of a block. */
#define TB_FORMAT(name, elements, bytes, activations) \
  TB_FORMAT_CONSTANTS_(name, -1, elements, bytes, activations)

/* ggml spells its K-quants with a capital. */
/* NOLINTBEGIN(readability-identifier-naming) */
#define tb_format_q2_K tb_format_q2_k
#define tb_format_q3_K tb_format_q3_k
#define tb_format_q4_K tb_format_q4_k
#define tb_format_q5_K tb_format_q5_k
#define tb_format_q6_K tb_format_q6_k
/* NOLINTEND(readability-identifier-naming) */

#define TB_VEC_DOT(format, function) \
  TB_VEC_DOT_(function, TB_PASTE(tb_vec_dot_, __COUNTER__), tb_format_##format)

#define TB_VEC_DOT_(function, id, format)                                         \
  TB_LIFT_VEC_DOT(TB_PASTE(id, _multiply), function, TB_PASTE(format, _elements), \
                  TB_PASTE(format, _bytes))                                       \
  static const tb_kernel id = {                                                   \
      .name = #function,                                                          \
      .summary = "a ggml-style vec_dot",                                          \
      .source = __FILE__,                                                         \
      .weight_format = TB_PASTE(format, _name),                                   \
      .activation_format = TB_PASTE(format, _activations),                        \
      .exactness = TB_REORDERED,                                                  \
      .multiply = TB_PASTE(id, _multiply),                                        \
      .row_granule = 1,                                                           \
      .token_granule = 1,                                                         \
      .tile_tokens = 1,                                                           \
  };                                                                              \
  TB_REGISTER_KERNEL(id);

#endif
