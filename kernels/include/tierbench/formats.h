/* The table of formats. The catalogue and TB_VEC_DOT follow from it; docs/kernels.md says how to
 * add a row.
 *
 * A row begins with the name, the GGUF type (-1: never stored in a file), and the elements and
 * bytes of a block.
 *
 *   WITH_KERNELS  a weight format; then the activation format that ggml pairs with it
 *   WITH_DECODER  has reference code but no kernels
 *   BY_BUILD      a weight format that only a ggml build can decode; then its activation format
 *   SIZE_ONLY     a GGUF file that holds it can be read, but not its values
 */
#ifndef TIERBENCH_FORMATS_H
#define TIERBENCH_FORMATS_H

/* clang-format off */
#define TB_FORMATS(WITH_KERNELS, WITH_DECODER, BY_BUILD, SIZE_ONLY) \
  WITH_KERNELS(q8_0,        8,  32,  34, q8_0) \
  WITH_KERNELS(q4_0,        2,  32,  18, q8_0) \
  WITH_KERNELS(q3_k,       11, 256, 110, q8_k) \
  WITH_KERNELS(q4_k,       12, 256, 144, q8_k) \
  WITH_KERNELS(q5_k,       13, 256, 176, q8_k) \
  WITH_KERNELS(q6_k,       14, 256, 210, q8_k) \
  WITH_KERNELS(q1_0,       41, 128,  18, q8_0) \
  WITH_KERNELS(q2_0,       42,  64,  18, q8_0) \
  WITH_KERNELS(pq2_0,     142, 128,  34, q8_0) \
  WITH_KERNELS(ptq1_0,    143, 128,  28, q8_0) \
  WITH_KERNELS(tq1_0,      34, 256,  54, q8_k) \
  WITH_KERNELS(tq2_0,      35, 256,  66, q8_k) \
  WITH_KERNELS(q4_1,        3,  32,  20, q8_1) \
  WITH_KERNELS(q5_0,        6,  32,  22, q8_0) \
  WITH_KERNELS(q5_1,        7,  32,  24, q8_1) \
  WITH_KERNELS(q2_k,       10, 256,  84, q8_k) \
  WITH_KERNELS(iq4_nl,     20,  32,  18, q8_0) \
  WITH_KERNELS(iq4_xs,     23, 256, 136, q8_k) \
  WITH_KERNELS(mxfp4,      39,  32,  17, q8_0) \
  WITH_KERNELS(nvfp4,      40,  64,  36, q8_0) \
  WITH_KERNELS(f16,         1,   1,   2, f16) \
  WITH_KERNELS(bf16,       30,   1,   2, bf16) \
  WITH_DECODER(q8_1,        9,  32,  36) \
  WITH_DECODER(q8_k,       15, 256, 292) \
  WITH_DECODER(q8_ks,      -1, 256, 320) \
  WITH_DECODER(q8_0_g128,  -1, 128, 136) \
  WITH_DECODER(f32,         0,   1,   4) \
  BY_BUILD    (iq2_xxs,    16, 256,  66, q8_k) \
  BY_BUILD    (iq2_xs,     17, 256,  74, q8_k) \
  BY_BUILD    (iq3_xxs,    18, 256,  98, q8_k) \
  BY_BUILD    (iq1_s,      19, 256,  50, q8_k) \
  BY_BUILD    (iq3_s,      21, 256, 110, q8_k) \
  BY_BUILD    (iq2_s,      22, 256,  82, q8_k) \
  BY_BUILD    (iq1_m,      29, 256,  56, q8_k) \
  SIZE_ONLY   (i8,         24,   1,   1) \
  SIZE_ONLY   (i16,        25,   1,   2) \
  SIZE_ONLY   (i32,        26,   1,   4) \
  SIZE_ONLY   (i64,        27,   1,   8) \
  SIZE_ONLY   (f64,        28,   1,   8)
/* clang-format on */

#endif
