#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  uint8_t hmask[QK_K / 8];  // bit 2 of value + 4; a byte's elements are 32 apart
  uint8_t qs[QK_K / 4];     // bits 0 and 1, likewise
  uint8_t scales[12];       // scale + 32 in six bits, for each 16 elements
  ggml_half d;
} block_q3_K;

#endif
