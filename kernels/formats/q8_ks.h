// Q8_KS: the Q8_K quantizer applied to every 32 activations. A row is three planes (all scales,
// all codes, all sums), so a prefix of a row is not a shorter row.
#pragma once

#include <cstdint>

#include "formats/q8_k.h"

namespace tb::q8_ks {

constexpr int kScaleGroup = 32;

struct [[gnu::packed]] Scale {
  float value;
};

// The bytes that 256 activations add to a row. They lie in three places: read them through `Row`.
struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q8_ks";
  int8_t bytes[320];
};

constexpr int64_t codes_offset(int64_t k) { return k / kScaleGroup * int64_t{sizeof(Scale)}; }

struct Row {
  Row() = default;
  Row(const void* row, int64_t k)
      : scales(static_cast<const Scale*>(row)),
        codes(static_cast<const int8_t*>(row) + codes_offset(k)),
        sums(reinterpret_cast<const q8_k::Sum*>(codes + k)) {}

  const Scale* scales = nullptr;
  const int8_t* codes = nullptr;
  const q8_k::Sum* sums = nullptr;
};

struct WritableRow {
  WritableRow(void* row, int64_t k)
      : scales(static_cast<Scale*>(row)),
        codes(static_cast<int8_t*>(row) + codes_offset(k)),
        sums(reinterpret_cast<q8_k::Sum*>(codes + k)) {}

  Scale* scales;
  int8_t* codes;
  q8_k::Sum* sums;
};

inline void quantize_row(const float* values, void* row, int64_t k) {
  const WritableRow planes(row, k);
  for (int64_t i = 0; i < k; i += kScaleGroup) {
    planes.scales[i / kScaleGroup].value =
        q8_k::quantize_codes(values + i, kScaleGroup, planes.codes + i);
  }
  q8_k::fill_sums(planes.codes, k, planes.sums);
}

inline void dequantize_row(const void* row, float* values, int64_t k) {
  const Row planes(row, k);
  for (int64_t i = 0; i < k; ++i) {
    values[i] = static_cast<float>(planes.codes[i]) * planes.scales[i / kScaleGroup].value;
  }
}

}  // namespace tb::q8_ks
