#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  uint8_t qs[QK_K / 4];  // value + 1 in two bits; a byte's elements are 32 apart
  ggml_half d;
} block_tq2_0;

#endif
