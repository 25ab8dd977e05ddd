#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK_PTQ1_0 128
typedef struct {
  uint8_t qs[24];  // five base-3 digits a byte, in runs of 16 and 8 bytes
  uint8_t qh[2];   // four digits a byte
  ggml_half d;
} block_ptq1_0;

#endif
