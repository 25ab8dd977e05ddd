#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  uint8_t scales[QK_K / 16];  // for each 16 elements a scale, and above it a min
  uint8_t qs[QK_K / 4];       // a byte's four elements are 32 apart
  ggml_half d;                // multiplies the scales
  ggml_half dmin;             // multiplies the mins, which are subtracted
} block_q2_K;

#endif
