// Chooses the scales and codes of a K-quant block. The formats leave this open; here each group
// tries a few grids, refits each by least squares and keeps the one of least squared error.
#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/k_quant.h"

namespace tb::k_quant {
namespace {

struct CodeRange {
  int low;
  int high;
};

// A group's values are approximated by step * code - offset.
struct Grid {
  float step = 0;
  float offset = 0;
};

int nearest_code(float value, CodeRange range) {
  return round_even(
      std::clamp(value, static_cast<float>(range.low), static_cast<float>(range.high)));
}

// Puts each value on its nearest point of the grid and returns the squared error.
template <int Count>
double assign_codes(const float* values, Grid grid, CodeRange range, int8_t* codes) {
  // A step too small to invert is treated as zero.
  const float inverse = std::isnormal(grid.step) ? 1 / grid.step : 0;
  double error = 0;
  for (int i = 0; i < Count; ++i) {
    codes[i] = static_cast<int8_t>(nearest_code((values[i] + grid.offset) * inverse, range));
    const double miss = grid.step * static_cast<float>(codes[i]) - grid.offset - values[i];
    error += miss * miss;
  }
  return error;
}

// The least-squares grid for fixed codes. Offsets are stored unsigned, so none is negative.
template <int Count>
Grid refit(const float* values, const int8_t* codes, bool with_offset) {
  double q = 0;
  double qq = 0;
  double x = 0;
  double qx = 0;
  for (int i = 0; i < Count; ++i) {
    q += codes[i];
    qq += codes[i] * codes[i];
    x += values[i];
    qx += static_cast<double>(codes[i]) * values[i];
  }
  if (with_offset) {
    const double spread = Count * qq - q * q;
    const double step = spread > 0 ? (Count * qx - q * x) / spread : 0;
    const double offset = (step * q - x) / Count;
    if (offset >= 0) return {static_cast<float>(step), static_cast<float>(offset)};
  }
  return {qq > 0 ? static_cast<float>(qx / qq) : 0, 0};
}

// Starts from grids on which `extent` spans about `levels` steps.
template <int Count>
Grid search(const float* values, float extent, float offset, int levels, CodeRange range) {
  Grid best;
  double least = std::numeric_limits<double>::infinity();
  for (const float stretch : {0.F, -0.25F, 0.25F, -0.5F, 0.5F, -0.75F, 0.75F, -1.F}) {
    int8_t codes[Count];
    assign_codes<Count>(values, {extent / (static_cast<float>(levels) + stretch), offset}, range,
                        codes);
    const Grid grid = refit<Count>(values, codes, range.low == 0);
    const double error = assign_codes<Count>(values, grid, range, codes);
    if (error < least) {
      least = error;
      best = grid;
    }
  }
  return best;
}

// Stores `exact` as integer multiples of one half-precision unit, the peak becoming `peak_code`.
template <int Count, class Integer>
Half share_unit(const float (&exact)[Count], int peak_code, CodeRange range, Integer* multiples) {
  const Half unit = to_half(peak(exact, Count) / static_cast<float>(peak_code));
  const float inverse = inverse_or_zero(to_float(unit));
  for (int g = 0; g < Count; ++g) {
    multiples[g] = static_cast<Integer>(nearest_code(exact[g] * inverse, range));
  }
  return unit;
}

}  // namespace

Symmetric<16> fit_symmetric(const float* values, int code_limit, int scale_limit) {
  constexpr int64_t kGroup = 16;
  const CodeRange range = {-code_limit, code_limit - 1};
  float steps[kElements / kGroup];
  for (int g = 0; g < kElements / kGroup; ++g) {
    const float* group = values + g * kGroup;
    steps[g] = search<kGroup>(group, -peak(group, kGroup), 0, code_limit, range).step;
  }
  Symmetric<kGroup> block;
  block.scale = share_unit(steps, -scale_limit, {-scale_limit, scale_limit - 1}, block.scales);
  for (int g = 0; g < kElements / kGroup; ++g) {
    const Grid stored = {to_float(block.scale) * static_cast<float>(block.scales[g]), 0};
    assign_codes<kGroup>(values + g * kGroup, stored, range, block.codes + g * kGroup);
  }
  return block;
}

template <int Group>
Affine<Group> fit_affine(const float* values, int top_code, int top_scale) {
  constexpr int64_t kGroup = Group;
  const CodeRange range = {0, top_code};
  float steps[kElements / kGroup];
  float offsets[kElements / kGroup];
  for (int g = 0; g < kElements / kGroup; ++g) {
    const float* group = values + g * kGroup;
    const auto [lowest, highest] = std::minmax_element(group, group + kGroup);
    const float offset = std::max(0.F, -*lowest);
    const Grid grid = search<kGroup>(group, *highest + offset, offset, top_code, range);
    steps[g] = grid.step;
    offsets[g] = grid.offset;
  }
  Affine<Group> block;
  block.scale = share_unit(steps, top_scale, {0, top_scale}, block.scales);
  block.offset_scale = share_unit(offsets, top_scale, {0, top_scale}, block.offsets);
  for (int g = 0; g < kElements / kGroup; ++g) {
    const Grid stored = {to_float(block.scale) * static_cast<float>(block.scales[g]),
                         to_float(block.offset_scale) * static_cast<float>(block.offsets[g])};
    assign_codes<kGroup>(values + g * kGroup, stored, range, block.codes + g * kGroup);
  }
  return block;
}

template Affine<16> fit_affine(const float*, int, int);
template Affine<32> fit_affine(const float*, int, int);

}  // namespace tb::k_quant
