#pragma once

#include <tierbench/blocks/common.h>

typedef struct {
  uint16_t bits;  // IEEE binary16
} block_f16;
