#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  float d;
  int8_t qs[QK_K];
  int16_t bsums[QK_K / 16];  // the sum of each 16 of qs
} block_q8_K;

#endif
