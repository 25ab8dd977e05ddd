#include "model/gguf_metadata.h"

#include <fmt/format.h>

#include <array>

#include "support/error.h"

namespace tb {

// By GgufValueType.
constexpr std::array<uint64_t, 13> kBytesOfType = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

GgufMetadata::GgufMetadata(GgufCursor& cursor, uint64_t count) : file_(cursor.file()) {
  for (uint64_t i = 0; i < count; ++i) {
    const std::string_view key = cursor.string("a key", gguf_limits::kKeyBytes);
    if (key.empty()) cursor.fail("a key is empty");
    if (has(key)) cursor.fail(fmt::format("the key {} is repeated", in_quotes(key)));
    values_.emplace(key, read_value(cursor, key));
  }
}

GgufMetadata GgufMetadata::under(const std::string& prefix) const {
  GgufMetadata part = *this;
  part.prefix_ += prefix;
  part.values_.clear();
  for (const auto& [key, value] : values_) {
    if (key.starts_with(prefix)) part.values_.emplace(key.substr(prefix.size()), value);
  }
  return part;
}

GgufMetadata::Value GgufMetadata::read_value(GgufCursor& cursor, std::string_view key) {
  const std::string what = "the value of " + in_quotes(key);
  Value value = {.type = cursor.number<Type>(what), .cursor = cursor};
  value.array = value.type == Type::kArray;
  if (value.array) value.type = cursor.number<Type>(what);
  const auto type = static_cast<uint32_t>(value.type);
  if (value.type == Type::kArray) cursor.fail(what + " is an array of arrays");
  if (type >= kBytesOfType.size()) cursor.fail(fmt::format("{} has unknown type {}", what, type));
  if (value.array) value.count = cursor.count("the length of " + what, gguf_limits::kArrayElements);

  value.cursor = cursor;
  if (value.type == Type::kString) {
    for (uint64_t i = 0; i < value.count; ++i) cursor.string(what);
  } else {
    cursor.take(value.count * kBytesOfType[type], what);
  }
  return value;
}

GgufMetadata::Value GgufMetadata::find(std::string_view key, bool array) const {
  const auto found = values_.find(key);
  if (found == values_.end()) fail(key, "is missing");
  if (found->second.array != array) fail(key, array ? "is not an array" : "is not a single value");
  if (found->second.count > gguf_limits::kReadElements) {
    fail(key, fmt::format("has {} elements; the limit is {}", found->second.count,
                          gguf_limits::kReadElements));
  }
  return found->second;
}

int64_t GgufMetadata::next_integer(std::string_view key, Value& value) const {
  const Type type = value.type;
  if (type == Type::kF32 || type == Type::kF64 || type == Type::kString)
    fail(key, "is not an integer");
  const std::string_view field = value.cursor.take(kBytesOfType[static_cast<size_t>(type)], key);
  const bool is_signed = type == Type::kI8 || type == Type::kI16 || type == Type::kI32;
  int64_t number = is_signed && (field.back() & 0x80) != 0 ? -1 : 0;  // extends the sign
  std::memcpy(&number, field.data(), field.size());
  if (type == Type::kU64 && number < 0) fail(key, "is too large");
  return number;
}

int64_t GgufMetadata::integer(std::string_view key, std::optional<int64_t> fallback) const {
  if (fallback && !has(key)) return *fallback;
  Value value = find(key, false);
  return next_integer(key, value);
}

double GgufMetadata::real(std::string_view key, std::optional<double> fallback) const {
  if (fallback && !has(key)) return *fallback;
  Value value = find(key, false);
  if (value.type == Type::kF32) return value.cursor.number<float>(key);
  if (value.type == Type::kF64) return value.cursor.number<double>(key);
  fail(key, "is not a real number");
}

std::string_view GgufMetadata::text(std::string_view key,
                                    std::optional<std::string_view> fallback) const {
  if (fallback && !has(key)) return *fallback;
  Value value = find(key, false);
  if (value.type != Type::kString) fail(key, "is not a string");
  const std::string_view text = value.cursor.string(key);
  if (text.size() > gguf_limits::kReadTextBytes) {
    fail(key,
         fmt::format("has {} bytes; the limit is {}", text.size(), gguf_limits::kReadTextBytes));
  }
  return text;
}

std::vector<int64_t> GgufMetadata::integers(std::string_view key) const {
  if (!has(key)) return {};
  Value value = find(key, true);
  std::vector<int64_t> result(value.count);
  for (int64_t& element : result) element = next_integer(key, value);
  return result;
}

std::vector<std::string_view> GgufMetadata::texts(std::string_view key) const {
  if (!has(key)) return {};
  Value value = find(key, true);
  if (value.type != Type::kString) fail(key, "is not an array of strings");
  std::vector<std::string_view> result(value.count);
  for (std::string_view& element : result) element = value.cursor.string(key);
  return result;
}

void GgufMetadata::fail(std::string_view key, std::string_view cause) const {
  throw InputError(
      fmt::format("{}: key {} {}", file_, in_quotes(prefix_ + std::string(key)), cause));
}

}  // namespace tb
