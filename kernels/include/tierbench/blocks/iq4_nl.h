#pragma once

#include <tierbench/blocks/common.h>

#ifndef GGML_COMMON_DECL

#define QK4_NL 32
typedef struct {
  ggml_half d;
  uint8_t qs[QK4_NL / 2];  // indices into kvalues_iq4nl; a byte's elements are 16 apart
} block_iq4_nl;

#endif
