// Eight runs of kBits-bit codes in kBits planes of bytes, with no bit to spare.
//
// Each plane holds as many whole codes as fit in a byte, which a shift and a mask bring out. The
// bits left over at the top of the planes make up the remaining runs.
#pragma once

#include <array>

#include "tiers/chains.h"

namespace tb::panel {

// `width` bits at bit `from` of a plane are those at bit `to` of a code.
struct Field {
  int plane, from, width, to;
};

struct RunFields {
  std::array<Field, 3> fields{};
  int count = 0;
};

constexpr std::array<RunFields, simd::chains::kStepRuns> lay_out_runs(int bits) {
  std::array<RunFields, simd::chains::kStepRuns> runs{};
  const int whole = 8 / bits;
  int plane = 0;
  int from = whole * bits;
  for (int r = 0; r < std::ssize(runs); ++r) {
    RunFields& run = runs[r];
    if (r < whole * bits) {
      run.fields[run.count++] = {r / whole, r % whole * bits, bits, 0};
      continue;
    }
    for (int to = 0; to < bits;) {
      const int width = std::min(bits - to, 8 - from);
      run.fields[run.count++] = {plane, from, width, to};
      to += width;
      from += width;
      if (from == 8) {
        ++plane;
        from = whole * bits;
      }
    }
  }
  return runs;
}

// One step of kRows rows.
template <int kBits, int kRows>
struct Planes {
  static constexpr auto kRuns = lay_out_runs(kBits);

  uint32_t words[kBits][kRows];

  // `runs` holds a code in each byte.
  TB_INLINE void put(int row, const uint32_t (&runs)[simd::chains::kStepRuns]) {
    uint32_t planes[kBits] = {};
    simd::unroll<simd::chains::kStepRuns>([&](auto r) {
      simd::unroll<kRuns[r].count>([&](auto f) {
        constexpr Field kField = kRuns[decltype(r)::value].fields[f];
        planes[kField.plane] |= (runs[r] >> kField.to & 0x01010101U * ((1U << kField.width) - 1))
                                << kField.from;
      });
    });
    for (int plane = 0; plane < kBits; ++plane) words[plane][row] = planes[plane];
  }

  // Run kRun of the register of rows that begins at `row`.
  template <int kRun>
  TB_INLINE simd::chains::Bytes get(int row) const {
    using namespace simd;
    U16<kRegisterBytes> codes{};
    unroll<kRuns[kRun].count>([&](auto f) {
      constexpr Field kField = kRuns[kRun].fields[f];
      constexpr uint16_t kMask = 0x0101 * (((1 << kField.width) - 1) << kField.to);
      const auto plane = load<U16<kRegisterBytes>>(&words[kField.plane][row]);
      if constexpr (kField.from >= kField.to) {
        codes |= (plane >> (kField.from - kField.to)) & kMask;
      } else {
        codes |= (plane << (kField.to - kField.from)) & kMask;
      }
    });
    return as<uint8_t>(codes);
  }
};

}  // namespace tb::panel
