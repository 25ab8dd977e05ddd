/* Each header of this folder has one format's block under ggml's names, in C or C++. `tierbench
 * new` quotes the paragraph that defines it.
 *
 * ggml-common.h defines GGML_COMMON_DECL once it has declared the same blocks.
 */
#pragma once

#include <stdint.h>

#ifndef GGML_COMMON_DECL

typedef uint16_t ggml_half;
typedef uint16_t ggml_fp16_t;

#define QK_K 256
#define K_SCALE_SIZE 12

#endif
