// The types of our engine's KV cache, by llama-bench's options.
#pragma once

#include <algorithm>
#include <cstddef>

#include "records/workload.h"

namespace tb {

// The bytes of one element: 2 for F16 and 4 for F32.
struct KvTypes {
  size_t key_bytes = 2;
  size_t value_bytes = 2;
};

inline constexpr KvTypes kF32Cache = {4, 4};

inline constexpr const char* kOwnEngineOptions =
    "our engine takes only type_k and type_v, as f16 or f32. Any other --engine-option is for the "
    "engine of a llama.cpp build";

inline bool own_engine_takes(const BuildOptions& options) {
  return std::ranges::all_of(options, [](const auto& option) {
    return option.first.starts_with("type_") && (option.second == "f16" || option.second == "f32");
  });
}

// A type that our engine lacks leaves it F16.
inline KvTypes kv_types_of(const BuildOptions& options) {
  const auto bytes = [&](const char* name) -> size_t {
    return options.contains(name) && options.at(name) == "f32" ? 4 : 2;
  };
  return {bytes("type_k"), bytes("type_v")};
}

}  // namespace tb
