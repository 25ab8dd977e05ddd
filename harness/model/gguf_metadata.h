// The keys and values of a GGUF file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/gguf_cursor.h"

namespace tb {

// NOLINTNEXTLINE(performance-enum-size): its size in the file
enum class GgufValueType : uint32_t {
  kU8,
  kI8,
  kU16,
  kI16,
  kU32,
  kI32,
  kF32,
  kBool,
  kString,
  kArray,
  kU64,
  kI64,
  kF64,
};

// Values stay in the file's bytes until asked for. A getter throws InputError if the value has
// another type, or if the key is absent and there is no fallback.
class GgufMetadata {
 public:
  GgufMetadata(GgufCursor& cursor, uint64_t count);

  // The keys that start with `prefix`, under the rest of their names. Messages give whole names.
  [[nodiscard]] GgufMetadata under(const std::string& prefix) const;

  [[nodiscard]] size_t size() const { return values_.size(); }
  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(key); }
  [[nodiscard]] bool is_array(std::string_view key) const {
    return has(key) && values_.at(key).array;
  }

  // Any integer type, or a boolean.
  [[nodiscard]] int64_t integer(std::string_view key, std::optional<int64_t> fallback = {}) const;
  [[nodiscard]] double real(std::string_view key, std::optional<double> fallback = {}) const;
  [[nodiscard]] std::string_view text(std::string_view key,
                                      std::optional<std::string_view> fallback = {}) const;

  // Empty if the key is absent.
  [[nodiscard]] std::vector<int64_t> integers(std::string_view key) const;
  [[nodiscard]] std::vector<std::string_view> texts(std::string_view key) const;

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const;

 private:
  using Type = GgufValueType;

  struct Value {
    Type type{};  // an array's is that of its elements
    bool array = false;
    uint64_t count = 1;
    GgufCursor cursor;  // at its first element
  };

  static Value read_value(GgufCursor& cursor, std::string_view key);
  [[nodiscard]] Value find(std::string_view key, bool array) const;
  [[nodiscard]] int64_t next_integer(std::string_view key, Value& value) const;

  std::string file_;
  std::string prefix_;
  std::map<std::string_view, Value> values_;
};

}  // namespace tb
