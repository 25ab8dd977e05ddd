// A view of weights as a file stores them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "formats/catalogue.h"

namespace tb {

// `count` matrices one after another, each `rows` plain rows of `k` elements.
struct Tensor {
  std::string name;
  const Format* format = nullptr;
  int64_t k = 0;
  int64_t rows = 1;
  int64_t count = 1;
  const std::byte* data = nullptr;

  [[nodiscard]] int64_t elements() const { return k * rows * count; }
  [[nodiscard]] size_t matrix_bytes() const { return format->row_bytes(k) * rows; }
  [[nodiscard]] size_t bytes() const { return matrix_bytes() * count; }
  [[nodiscard]] const std::byte* row(int64_t index) const {
    return data + format->row_bytes(k) * index;
  }
};

}  // namespace tb
