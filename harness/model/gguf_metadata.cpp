#include "model/gguf_metadata.h"

#include <fmt/core.h>

#include <array>

#include "support/error.h"

namespace tb {

GgufMetadata::GgufMetadata(GgufCursor& cursor, uint64_t count) : file_(cursor.file()) {
  for (uint64_t i = 0; i < count; ++i) {
    const std::string_view key = cursor.string("a key", gguf_limits::kKeyBytes);
    if (key.empty()) cursor.fail("a key is empty");
    if (has(key)) cursor.fail(fmt::format("the key {} is repeated", in_quotes(key)));
    values_[key] = read_value(cursor, key);
  }
}

GgufMetadata::Value GgufMetadata::read_value(GgufCursor& cursor, std::string_view key) {
  constexpr std::array<uint64_t, 13> kBytesOfType = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
  const std::string what = "the value of " + in_quotes(key);
  Value value = {.type = cursor.number<Type>(what)};
  value.array = value.type == Type::kArray;
  if (value.array) value.type = cursor.number<Type>(what);
  const auto type = static_cast<uint32_t>(value.type);
  if (value.type == Type::kArray) cursor.fail(what + " is an array of arrays");
  if (type >= kBytesOfType.size()) cursor.fail(fmt::format("{} has unknown type {}", what, type));
  if (value.array) value.count = cursor.count("the length of " + what, gguf_limits::kArrayElements);

  const size_t start = cursor.offset();
  if (value.type == Type::kString) {
    for (uint64_t i = 0; i < value.count; ++i) cursor.string(what);
  } else {
    cursor.take(value.count * kBytesOfType[type], what);
  }
  value.bytes = cursor.since(start);
  return value;
}

const GgufMetadata::Value& GgufMetadata::find(std::string_view key, bool array) const {
  const auto found = values_.find(key);
  if (found == values_.end()) fail(key, "is missing");
  if (found->second.array != array) fail(key, array ? "is not an array" : "is not a single value");
  if (found->second.count > gguf_limits::kReadElements) {
    fail(key, fmt::format("has {} elements; the limit is {}", found->second.count,
                          gguf_limits::kReadElements));
  }
  return found->second;
}

int64_t GgufMetadata::next_integer(std::string_view key, Type type, GgufCursor& cursor) const {
  switch (type) {
    case Type::kU8:
    case Type::kBool:
      return cursor.number<uint8_t>(key);
    case Type::kI8:
      return cursor.number<int8_t>(key);
    case Type::kU16:
      return cursor.number<uint16_t>(key);
    case Type::kI16:
      return cursor.number<int16_t>(key);
    case Type::kU32:
      return cursor.number<uint32_t>(key);
    case Type::kI32:
      return cursor.number<int32_t>(key);
    case Type::kI64:
      return cursor.number<int64_t>(key);
    case Type::kU64: {
      const auto value = cursor.number<int64_t>(key);
      if (value < 0) fail(key, "is too large");
      return value;
    }
    default:
      fail(key, "is not an integer");
  }
}

int64_t GgufMetadata::integer(std::string_view key, std::optional<int64_t> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const Value& value = find(key, false);
  GgufCursor cursor(file_, value.bytes);
  return next_integer(key, value.type, cursor);
}

double GgufMetadata::real(std::string_view key, std::optional<double> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const Value& value = find(key, false);
  GgufCursor cursor(file_, value.bytes);
  if (value.type == Type::kF32) return cursor.number<float>(key);
  if (value.type == Type::kF64) return cursor.number<double>(key);
  fail(key, "is not a real number");
}

std::string_view GgufMetadata::text(std::string_view key,
                                    std::optional<std::string_view> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const Value& value = find(key, false);
  if (value.type != Type::kString) fail(key, "is not a string");
  const std::string_view text = GgufCursor(file_, value.bytes).string(key);
  if (text.size() > gguf_limits::kReadTextBytes) {
    fail(key,
         fmt::format("has {} bytes; the limit is {}", text.size(), gguf_limits::kReadTextBytes));
  }
  return text;
}

std::vector<int64_t> GgufMetadata::integers(std::string_view key) const {
  if (!has(key)) return {};
  const Value& value = find(key, true);
  GgufCursor cursor(file_, value.bytes);
  std::vector<int64_t> result(value.count);
  for (int64_t& element : result) element = next_integer(key, value.type, cursor);
  return result;
}

std::vector<std::string_view> GgufMetadata::texts(std::string_view key) const {
  if (!has(key)) return {};
  const Value& value = find(key, true);
  if (value.type != Type::kString) fail(key, "is not an array of strings");
  GgufCursor cursor(file_, value.bytes);
  std::vector<std::string_view> result(value.count);
  for (std::string_view& element : result) element = cursor.string(key);
  return result;
}

void GgufMetadata::fail(std::string_view key, std::string_view cause) const {
  throw InputError(fmt::format("{}: key {} {}", file_, in_quotes(key), cause));
}

}  // namespace tb
