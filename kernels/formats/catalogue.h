// Every format of tierbench/formats.h, with its reference code: the oracle that parity trusts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tb {

using ReferenceDot = float (*)(const void* weights, const void* activations, int64_t k);

// The rows that a ggml build quantizes for a format: first of normal weights, then of weights with
// outliers, then of weights that all have the same size.
inline constexpr int64_t kSampleLength = 1024;
inline constexpr int64_t kNormalSamples = 96;
inline constexpr int64_t kOutlierSamples = 16;
inline constexpr int64_t kSamples = 128;

struct Format {
  std::string_view name;
  int gguf_type = -1;  // -1: never stored in a file
  int block_elements = 1;
  int block_bytes = 0;

  // Whole rows. Null where the format is known by its size alone.
  void (*quantize)(const float* values, void* row, int64_t k) = nullptr;
  std::function<void(const void* row, float* values, int64_t k)> dequantize;

  // Weight formats: the activation format that ggml pairs with it, if that is one of ours.
  std::string_view usual_activations;
  // Those that have kernels: where a block's f16 fields are. Any bytes that decode to finite values
  // are a valid block, once `make_canonical`, if any, has replaced those that no quantizer writes.
  std::vector<int> half_offsets;
  void (*make_canonical)(void* block) = nullptr;
  float (*largest_byte_scale)(const void* block) = nullptr;  // if its scales are single bytes
  std::vector<std::pair<std::string_view, ReferenceDot>> reference_dots;  // by activation format

  // Activation formats: a row from given codes, and one scale for every `scale_group` of them.
  int scale_group = 0;
  void (*encode)(const int8_t* codes, const float* scales, void* row, int64_t k) = nullptr;
  float (*rounded_sum)(const void* block) = nullptr;  // of its values, if it stores that as an f16

  // Weight formats that a ggml build knows: kSamples rows, whose blocks may be mixed at will.
  std::function<std::span<const std::byte>()> samples;
  std::string lender;        // the hash of the build that gave those, and perhaps the decoder
  int row_header_bytes = 0;  // before a row's blocks, in some formats of ik_llama.cpp

  [[nodiscard]] bool has_kernels() const { return !reference_dots.empty(); }
  // Whether weights can be made in it, and their products checked.
  [[nodiscard]] bool can_be_judged() const { return has_kernels() || samples != nullptr; }
  [[nodiscard]] bool is_for_activations() const {
    return encode != nullptr || (quantize != nullptr && block_elements == 1);
  }
  [[nodiscard]] bool holds(int64_t k) const { return k > 0 && k % block_elements == 0; }
  [[nodiscard]] size_t row_bytes(int64_t k) const {
    return static_cast<size_t>(row_header_bytes + k / block_elements * block_bytes);
  }
};

const std::deque<Format>& all_formats();

// Takes a format from a ggml build. One of the same GGUF type and sizes keeps its name, and gains
// only the code that it lacks. Any other is added, with its type after its name if that is taken.
const Format& add_format(Format offered);

// Null if there is no such format. Forks reuse GGUF types, and the last one added has its way.
const Format* find_format(std::string_view name);
const Format* find_gguf_type(int type);

// Null if no reference is defined for this pairing.
ReferenceDot find_reference_dot(const Format& weights, const Format& activations);

}  // namespace tb
