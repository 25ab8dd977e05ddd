#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  uint8_t qs[48];  // five base-3 digits a byte, in runs of 32 and 16 bytes
  uint8_t qh[4];   // four digits a byte
  ggml_half d;
} block_tq1_0;

#endif
