// The names that llama-bench gives its tests.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tb {

struct LlamaTest {
  int64_t prompt = 0;
  int64_t generated = 0;
  int64_t depth = 0;

  // "pp512", "tg128 @ d2048", "pp512+tg128".
  [[nodiscard]] std::string name() const;
};

// Also reads the old "pp 512", and ik_llama.cpp's "tg128@pp512", which is a decode at that depth.
std::optional<LlamaTest> parse_llama_test(std::string_view text);

}  // namespace tb
