#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK4_0 32
typedef struct {
  ggml_half d;
  uint8_t qs[QK4_0 / 2];  // value + 8; elements i and i + 16 in the low and high nibble
} block_q4_0;

#endif
