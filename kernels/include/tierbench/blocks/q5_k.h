#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  ggml_half d;                   // multiplies the scales
  ggml_half dmin;                // multiplies the mins, which are subtracted
  uint8_t scales[K_SCALE_SIZE];  // a 6-bit scale and a 6-bit min for each 32 elements
  uint8_t qh[QK_K / 8];          // bit 4 of the value; a byte's elements are 32 apart
  uint8_t qs[QK_K / 2];          // bits 0 to 3, likewise
} block_q5_K;

#endif
