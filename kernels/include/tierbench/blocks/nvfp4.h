#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK_NVFP4 64
#define QK_NVFP4_SUB 16
typedef struct {
  uint8_t d[QK_NVFP4 / QK_NVFP4_SUB];  // a scale in unsigned E4M3 for each 16 elements
  uint8_t qs[QK_NVFP4 / 2];            // indices into kvalues_mxfp4; a byte's elements are 8 apart
} block_nvfp4;

#endif
