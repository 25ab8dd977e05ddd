#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK_MXFP4 32
typedef struct {
  uint8_t e;                 // the scale is 2^(e - 128)
  uint8_t qs[QK_MXFP4 / 2];  // indices into kvalues_mxfp4; a byte's elements are 16 apart
} block_mxfp4;

#endif
