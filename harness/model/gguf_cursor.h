// Reads a GGUF header, none of whose counts and lengths can be trusted.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tb {

// Each is far above any published model's, and bounds the time and memory that a refusal takes.
namespace gguf_limits {
inline constexpr uint64_t kHeaderBytes = 128 << 20;  // in all parts together
inline constexpr uint64_t kKeys = 1 << 16;           // likewise
inline constexpr uint64_t kKeyBytes = 1 << 10;
inline constexpr uint64_t kArrayElements = 1 << 24;
// A value that is asked for gets copied. The tokenizer's, the only large ones, are passed over.
inline constexpr uint64_t kReadElements = 1 << 20;
inline constexpr uint64_t kReadTextBytes = 1 << 16;
inline constexpr uint64_t kTensors = 1 << 16;  // in all parts together
inline constexpr uint64_t kTensorNameBytes = 63;
inline constexpr uint64_t kDimensions = 4;
inline constexpr uint64_t kTensorElements = uint64_t{1} << 40;
inline constexpr uint64_t kParts = 1 << 10;
}  // namespace gguf_limits

// Every failure is an InputError with the file's name and a byte offset.
class GgufCursor {
 public:
  // `file` and `bytes` outlive this and its copies.
  // `room` is what the earlier parts of a split file have left of the limit on headers.
  GgufCursor(const std::string& file, std::string_view bytes, uint64_t room)
      : file_(&file), bytes_(bytes), room_(room) {}

  [[nodiscard]] const std::string& file() const { return *file_; }
  [[nodiscard]] size_t offset() const { return offset_; }
  [[nodiscard]] uint64_t room_left() const { return room_ - offset_; }

  std::string_view take(uint64_t count, std::string_view what);

  template <class T>
  T number(std::string_view what) {
    T value;
    const std::string_view field = take(sizeof(T), what);
    std::memcpy(&value, field.data(), field.size());
    return value;
  }

  // A u64 that may not exceed `limit`.
  uint64_t count(std::string_view what, uint64_t limit);

  std::string_view string(std::string_view what, uint64_t limit = gguf_limits::kHeaderBytes);

  // Blames the field that was read last.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  const std::string* file_;
  std::string_view bytes_;
  uint64_t room_;
  size_t offset_ = 0;
  size_t field_ = 0;
};

// A name from a file, in quotes and safe to print.
std::string in_quotes(std::string_view name);

}  // namespace tb
