// Products without a kernel: dequantized weights times float activations.
#pragma once

#include <tierbench/kernel.h>

#include "formats/catalogue.h"

namespace tb {

size_t plain_scratch_bytes(int64_t k);

// Like a kernel's routine, but the tokens are rows of floats.
void plain_multiply(const Format& format, const tb_product& product);

}  // namespace tb
