#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK2_0 64
typedef struct {
  ggml_half d;
  uint8_t qs[QK2_0 / 4];  // value + 1 in two bits, the lowest bits first
} block_q2_0;

#endif
