// A tensor bound to the code that multiplies by it.
#pragma once

#include <tierbench/kernel.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "formats/catalogue.h"

namespace tb {

struct Rotation;

// A view: the WeightStore that made it, or the tensor, owns the bytes.
struct Matrix {
  const Format* format = nullptr;
  int64_t k = 0;
  int64_t rows = 0;
  int64_t count = 0;                 // experts
  const std::byte* data = nullptr;   // in the kernel's layout
  size_t stride = 0;                 // from one expert to the next
  const std::byte* plain = nullptr;  // the tensor's own rows

  // All null for plain code, which multiplies dequantized weights by float activations.
  const tb_kernel* kernel = nullptr;
  const Format* activations = nullptr;
  const tb_quantizer* quantizer = nullptr;

  const Rotation* rotation = nullptr;  // of the input, if the weights are in a rotated basis

  [[nodiscard]] const std::byte* expert(int64_t index) const { return data + stride * index; }
  [[nodiscard]] std::span<const std::byte> bytes_of(int64_t index) const {
    return {expert(index), stride};
  }
  [[nodiscard]] size_t bytes() const { return stride * count; }
};

// Whether the two can share quantized activations and a dispatch.
inline bool same_code(const Matrix& a, const Matrix& b) {
  return a.format == b.format && a.kernel == b.kernel && a.rotation == b.rotation;
}

// One matrix times a gathered list of the input's rows.
struct Product {
  const Matrix* matrix = nullptr;
  float* out = nullptr;  // row r of the list's entry t goes to out[t * matrix->rows + r]
  int64_t expert = 0;
  std::span<const int32_t> list;  // empty for all of the input's rows
};

}  // namespace tb
