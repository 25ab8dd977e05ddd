// Small models, files and pools for the model layer's tests.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "helpers/fixtures.h"
#include "model/model.h"
#include "support/error.h"

namespace tb::test {

// At most `threads`: more than the CPUs would spin against each other.
std::vector<int> some_cpus(size_t threads = 3);

std::vector<float> gaussian(size_t count, uint64_t seed);

// Infinite if the sizes differ or a value is NaN.
double largest_gap(std::span<const float> a, std::span<const float> b);

// Every format with kernels can hold its rows.
ModelConfig small_config(const std::string& architecture);

struct GoldenModel {
  std::string name;
  std::string file;
  std::vector<int32_t> tokens;
  std::vector<float> logits;
};

std::vector<GoldenModel> golden_models(const std::string& architecture);

std::string from_hex(std::string_view hex);

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string gguf_string(std::string_view text);

// Writes whatever it is given, valid or not. Tensors hold zeros.
struct GgufWriter {
  struct Entry {
    std::vector<uint64_t> dimensions;
    uint32_t type = 0;
    size_t bytes = 0;
  };

  void set(const std::string& key, uint32_t value) { keys[key] = bytes_of(4) + bytes_of(value); }
  void set(const std::string& key, const char* text) {
    keys[key] = bytes_of(8) + gguf_string(text);
  }
  [[nodiscard]] std::string bytes() const;

  std::map<std::string, std::string> keys;  // the value's type and bytes
  std::map<std::string, Entry> tensors;
};

template <class Action>
void expect_refusal(const Action& action, const std::string& message) {
  EXPECT_THAT(action, testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
}

}  // namespace tb::test
