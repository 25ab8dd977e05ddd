#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK1_0 128
typedef struct {
  ggml_half d;
  uint8_t qs[QK1_0 / 8];  // a set bit is +1 and a clear bit -1, the lowest bit first
} block_q1_0;

#endif
