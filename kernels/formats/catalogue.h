// Every format of tierbench/formats.h, with its reference code: the oracle that parity trusts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace tb {

using ReferenceDot = float (*)(const void* weights, const void* activations, int64_t k);

struct Format {
  std::string_view name;
  int gguf_type = -1;  // -1: never stored in a file
  int block_elements = 1;
  int block_bytes = 0;

  // Whole rows. Null where the format is known by its size alone; `quantize` also in decode_only.h.
  void (*quantize)(const float* values, void* row, int64_t k) = nullptr;
  void (*dequantize)(const void* row, float* values, int64_t k) = nullptr;

  // Weight formats that have kernels: the activation format that ggml pairs with it, and where a
  // block's f16 fields are. Any bytes with finite values in those fields are a valid block.
  std::string_view usual_activations;
  std::vector<int> half_offsets;
  std::vector<std::pair<std::string_view, ReferenceDot>> reference_dots;  // by activation format

  // Activation formats: a row from given codes, and one scale for every `scale_group` of them.
  int scale_group = 0;
  void (*encode)(const int8_t* codes, const float* scales, void* row, int64_t k) = nullptr;

  [[nodiscard]] bool has_kernels() const { return !usual_activations.empty(); }
  [[nodiscard]] bool holds(int64_t k) const { return k > 0 && k % block_elements == 0; }
  [[nodiscard]] size_t row_bytes(int64_t k) const {
    return static_cast<size_t>(k / block_elements * block_bytes);
  }
};

std::span<const Format> all_formats();

// Null if there is no such format.
const Format* find_format(std::string_view name);
const Format* find_gguf_type(int type);

// Null if no reference is defined for this pairing.
ReferenceDot find_reference_dot(const Format& weights, const Format& activations);

}  // namespace tb
