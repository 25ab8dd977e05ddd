// A value in a vector file. It knows its place, so that bad input is refused by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/catalogue.h"
#include "support/json.h"

namespace tb::vectors {

// Every getter throws InputError if the value is not of its type or size.
class Node {
 public:
  static Node read(const std::filesystem::path& path);

  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] Node operator[](const std::string& key) const;
  [[nodiscard]] std::vector<Node> items(std::optional<size_t> count = {}) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] int64_t integer() const;  // or a boolean
  [[nodiscard]] double real() const;

  // Strings of hexadecimal digits.
  [[nodiscard]] std::vector<std::byte> bytes(std::optional<size_t> count = {}) const;
  [[nodiscard]] std::vector<float> floats(size_t count) const;
  [[nodiscard]] uint32_t float_bits() const;

  // An integer that counts rows or the like.
  [[nodiscard]] int64_t count() const;
  // An integer that is a possible row length of the format.
  [[nodiscard]] int64_t row_length(const Format& format) const;
  // The format of that name; null if there is none.
  [[nodiscard]] const Format* format() const;

  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  Node(std::shared_ptr<const Json> value, std::string file, std::string place);
  [[nodiscard]] Node child(const Json& value, const std::string& step) const;

  std::shared_ptr<const Json> value_;  // shares ownership of the whole file
  std::string file_;
  std::string place_;  // "/cases/3/w_bytes"
};

}  // namespace tb::vectors
