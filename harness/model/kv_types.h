// The types of our engine's KV cache, by llama-bench's options.
#pragma once

#include <algorithm>
#include <map>

#include "ops/attention/call.h"
#include "records/workload.h"

namespace tb {

struct KvTypes {
  ops::CacheType keys = ops::CacheType::kF16;
  ops::CacheType values = ops::CacheType::kF16;

  // Of one position in one KV head.
  [[nodiscard]] int64_t bytes(int64_t head_size) const {
    return ops::cache_row_bytes(keys, head_size) + ops::cache_row_bytes(values, head_size);
  }
};

inline constexpr KvTypes kF32Cache = {ops::CacheType::kF32, ops::CacheType::kF32};

inline const std::map<std::string, ops::CacheType>& cache_types() {
  static const std::map<std::string, ops::CacheType> types = {{"f32", ops::CacheType::kF32},
                                                              {"f16", ops::CacheType::kF16},
                                                              {"q8_0", ops::CacheType::kQ8Zero}};
  return types;
}

inline constexpr const char* kOwnEngineOptions =
    "our engine takes only type_k and type_v, as f16, f32 or q8_0. Any other --engine-option is "
    "for "
    "the engine of a llama.cpp build";

inline bool own_engine_takes(const BuildOptions& options) {
  return std::ranges::all_of(options, [](const auto& option) {
    return option.first.starts_with("type_") && cache_types().contains(option.second);
  });
}

// A type that our engine lacks leaves it F16.
inline KvTypes kv_types_of(const BuildOptions& options) {
  const auto type = [&](const char* name) {
    const bool known = options.contains(name) && cache_types().contains(options.at(name));
    return known ? cache_types().at(options.at(name)) : ops::CacheType::kF16;
  };
  return {type("type_k"), type("type_v")};
}

}  // namespace tb
