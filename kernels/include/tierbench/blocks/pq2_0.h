#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK_PQ2_0 128
typedef struct {
  ggml_half d;
  uint8_t qs[QK_PQ2_0 / 4];  // value + 1 in two bits, the lowest bits first
} block_pq2_0;

#endif
