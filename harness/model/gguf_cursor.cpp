#include "model/gguf_cursor.h"

#include <bit>

#include <fmt/format.h>

#include "support/error.h"

namespace tb {

static_assert(std::endian::native == std::endian::little, "GGUF numbers are read as they lie");

std::string_view GgufCursor::take(uint64_t count, std::string_view what) {
  field_ = offset_;
  if (count > bytes_.size() - offset_) {
    fail(fmt::format("truncated: {} needs {} bytes, but the file ends after {}", what, count,
                     bytes_.size() - offset_));
  }
  if (count > room_left()) {
    fail(fmt::format("the header is longer than the limit of {} bytes", gguf_limits::kHeaderBytes));
  }
  offset_ += count;
  return bytes_.substr(field_, count);
}

uint64_t GgufCursor::count(std::string_view what, uint64_t limit) {
  const auto value = number<uint64_t>(what);
  if (value > limit) fail(fmt::format("{} is {}, above the limit of {}", what, value, limit));
  return value;
}

std::string_view GgufCursor::string(std::string_view what, uint64_t limit) {
  const auto length = number<uint64_t>(what);
  if (length > limit) fail(fmt::format("{} has {} bytes; the limit is {}", what, length, limit));
  return take(length, what);
}

void GgufCursor::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: byte {}: {}", *file_, field_, cause));
}

std::string in_quotes(std::string_view name) {
  constexpr size_t kLongest = 100;
  std::string text = "'";
  for (const char c : name.substr(0, kLongest)) text += c >= ' ' && c <= '~' ? c : '?';
  return text + (name.size() > kLongest ? "...'" : "'");
}

}  // namespace tb
