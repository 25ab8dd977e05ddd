#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK8_0 32
typedef struct {
  ggml_half d;
  int8_t qs[QK8_0];
} block_q8_0;

#endif
