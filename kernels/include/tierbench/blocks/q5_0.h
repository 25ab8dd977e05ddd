#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK5_0 32
typedef struct {
  ggml_half d;
  uint8_t qh[4];          // bit i is the fifth bit of element i
  uint8_t qs[QK5_0 / 2];  // value + 16; elements i and i + 16 in the low and high nibble
} block_q5_0;

#endif
