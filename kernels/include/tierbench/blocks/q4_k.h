#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  ggml_half d;                   // multiplies the scales
  ggml_half dmin;                // multiplies the mins, which are subtracted
  uint8_t scales[K_SCALE_SIZE];  // a 6-bit scale and a 6-bit min for each 32 elements
  uint8_t qs[QK_K / 2];          // unsigned nibbles; a byte's elements are 32 apart
} block_q4_K;

#endif
