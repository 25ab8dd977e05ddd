#pragma once

#include <tierbench/blocks/common.h>

typedef struct {
  uint16_t bits;  // the upper half of a float
} block_bf16;
