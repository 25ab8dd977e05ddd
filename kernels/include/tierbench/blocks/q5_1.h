#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK5_1 32
typedef struct {
  ggml_half d;
  ggml_half m;            // added to d * code
  uint8_t qh[4];          // bit i is the fifth bit of element i
  uint8_t qs[QK5_1 / 2];  // elements i and i + 16 in the low and high nibble
} block_q5_1;

#endif
