#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  uint8_t ql[QK_K / 2];      // bits 0 to 3 of value + 32; a byte's elements are 64 apart
  uint8_t qh[QK_K / 4];      // bits 4 and 5; a byte's elements are 32 apart
  int8_t scales[QK_K / 16];  // one for each 16 elements
  ggml_half d;
} block_q6_K;

#endif
