#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

typedef struct {
  ggml_half d;
  uint16_t scales_h;            // each 32 elements have a scale + 32: its upper two bits
  uint8_t scales_l[QK_K / 64];  // and its lower four
  uint8_t qs[QK_K / 2];         // indices into kvalues_iq4nl; a byte's elements are 16 apart
} block_iq4_xs;

#endif
