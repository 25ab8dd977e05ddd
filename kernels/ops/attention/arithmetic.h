// The matrix product and the exponential of attention.
#pragma once

#include <cmath>

#include "common/panels.h"
#include "ops/floats.h"
#include "tiers/hot_loop.h"

namespace tb::ops {

// The sums take three quarters of the registers, and a row of `b` and one factor most of the rest.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = simd::kRegisters / 8;

// c = a * b, or c += a * b. The elements of `a` are broadcast, so it may be transposed.
struct FloatProduct {
  const float* a;
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const float* b;
  float* c;
  int64_t columns;  // whole vectors; the stride of both `b` and `c`
  int64_t depth;
  bool adds;

  void run(int64_t rows) const {
    for (int64_t column = 0; column < columns; column += kTileVectors * kLanes) {
      with_constant_count<kTileVectors>((columns - column) / kLanes, [&](auto vectors) {
        for (int64_t row = 0; row < rows; row += kTileRows) {
          with_constant_count<kTileRows>(rows - row, [&](auto height) {
            tile<height, decltype(vectors)::value>(row, column);
          });
        }
      });
    }
  }

 private:
  template <int kRows, int kVectors>
  TB_HOT_LOOP void tile(int64_t row, int64_t column) const {
    const int64_t stride = columns;
    float* const corner = c + row * stride + column;
    // With `unroll` and its lambdas, GCC would send the sums through the stack around the loop.
    Floats sums[kRows * kVectors];
#pragma GCC unroll 24
    for (int cell = 0; cell < kRows * kVectors; ++cell) {
      sums[cell] = adds ? load_floats(corner + cell / kVectors * stride + cell % kVectors * kLanes)
                        : Floats{};
    }
    const float* factors = a + row * a_row_stride;
    const float* vectors = b + column;
    if (depth < 1) __builtin_unreachable();  // a path around the loop would spill them too
    for (int64_t i = 0; i < depth; ++i, factors += a_depth_stride, vectors += stride) {
      Floats loaded[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        loaded[v] = simd::pinned(load_floats(vectors + v * kLanes));
#pragma GCC unroll 24
      for (int cell = 0; cell < kRows * kVectors; ++cell) {
        sums[cell] = simd::fma(all(factors[cell / kVectors * a_row_stride]),
                               loaded[cell % kVectors], sums[cell]);
      }
    }
#pragma GCC unroll 24
    for (int cell = 0; cell < kRows * kVectors; ++cell)
      simd::store(corner + cell / kVectors * stride + cell % kVectors * kLanes, sums[cell]);
  }
};

// A query's highest score before it has seen any. It is finite, so that differences are defined.
inline constexpr float kNoScore = -1e30F;

// For x up to 0, to about two units in the last place. Below -80 it gives 0, which keeps products
// from the subnormals and gives a hidden key no weight at all. NaN stays NaN.
TB_INLINE Floats power_of_two(Floats x) {
  constexpr float kRounder = 0x1.8p23F;  // a sum with it has the nearest integer in its low bits
  const Floats shifted = x + kRounder;
  const Floats rest = x - (shifted - kRounder);
  // Taylor's series: ln(2)^n / n!, from n = 6 down.
  Floats series = all(1.5403530e-4F);
  for (const float term :
       {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, std::numbers::ln2_v<float>, 1.0F})
    series = simd::fma(series, rest, all(term));
  const auto bits = simd::as<uint32_t>(series) + (simd::as<uint32_t>(shifted) << 23);
  return x < -80.0F ? Floats{} : simd::as<float>(bits);
}

// For elements that are not negative. A padding query's may be NaN, which a maximum could let hide
// the others.
TB_INLINE bool any_is_not_zero(Floats rises) { return simd::sum(rises) != 0; }

// What turns a query's sum of weighted values into its result. Also stores its log total.
inline float normalizer(float highest, float total, float& log_total) {
  log_total = highest + std::log2(total);
  return total == 0 ? 0 : 1 / total;
}

}  // namespace tb::ops
