#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK8_1 32
typedef struct {
  ggml_half d;
  ggml_half s;  // d times the sum of qs
  int8_t qs[QK8_1];
} block_q8_1;

#endif
