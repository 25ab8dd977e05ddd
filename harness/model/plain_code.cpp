#include "model/plain_code.h"

#include <algorithm>

#include "model/shared_code.h"

namespace tb {
namespace {

// These stay in L2 while the tokens stream past.
constexpr int64_t kPanelRows = 16;

const float* float_panel(const Format& format, const std::byte* rows, int64_t count, int64_t k,
                         float* scratch) {
  if (format.name == "f32" && reinterpret_cast<uintptr_t>(rows) % alignof(float) == 0) {
    return reinterpret_cast<const float*>(rows);
  }
  if (format.name == "f16") {
    model_ops().widen(rows, count * k, scratch);
  } else {
    for (int64_t r = 0; r < count; ++r)
      format.dequantize(rows + r * format.row_bytes(k), scratch + r * k, k);
  }
  return scratch;
}

}  // namespace

size_t plain_scratch_bytes(int64_t k) { return kPanelRows * k * sizeof(float); }

void plain_multiply(const Format& format, const tb_product& product) {
  const auto* weights = static_cast<const std::byte*>(product.weights);
  for (int64_t first = product.row_begin; first < product.row_end; first += kPanelRows) {
    const int64_t rows = std::min(kPanelRows, product.row_end - first);
    const float* panel = float_panel(format, weights + first * format.row_bytes(product.k), rows,
                                     product.k, static_cast<float*>(product.scratch));
    model_ops().dots(panel, rows, product.k, product.tokens.quantized, product.tokens.count,
                     product.out + first, product.out_stride);
  }
}

}  // namespace tb
