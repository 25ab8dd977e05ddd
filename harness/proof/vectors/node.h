// A value in a vector file. It knows its place, so that bad input is refused by name.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace tb::vectors {

// Every getter throws InputError if the value is not of its type or size.
struct Node {
  const ParsedJson& json;
  std::string place;  // "/cases/3/w_bytes"

  void require(bool holds, const std::string& cause) const {
    if (!holds)
      throw InputError(fmt::format("at {}: {}", place.empty() ? "the top" : place, cause));
  }

  Node operator[](const std::string& key) const {
    require(json.contains(key), fmt::format("'{}' is missing", key));
    return {json[key], place + "/" + key};
  }

  [[nodiscard]] std::vector<Node> items(size_t least = 0) const {
    require(json.is_array(), "expected a list");
    require(json.size() >= least, "the list is empty");
    std::vector<Node> nodes;
    for (const ParsedJson& item : json)
      nodes.push_back({item, fmt::format("{}/{}", place, nodes.size())});
    return nodes;
  }

  [[nodiscard]] std::string text() const {
    require(json.is_string(), "expected a string");
    return json;
  }

  [[nodiscard]] int64_t integer() const {
    require(json.is_number_integer() || json.is_boolean(), "expected an integer");
    return json.is_boolean() ? static_cast<int64_t>(json.get<bool>()) : json.get<int64_t>();
  }

  [[nodiscard]] double real() const {
    require(json.is_number(), "expected a number");
    return json;
  }

  // An integer that counts rows or the like.
  [[nodiscard]] int64_t count() const {
    require(integer() >= 1 && integer() <= 1 << 24, "expected 1 to 16777216");
    return integer();
  }

  // From a string of hexadecimal digits in memory order.
  template <class T = std::byte>
  [[nodiscard]] std::vector<T> array(std::optional<size_t> count = {}) const {
    const std::string hex = text();
    const size_t digits = 2 * sizeof(T) * count.value_or(hex.size() / 2 / sizeof(T));
    require(hex.size() == digits,
            fmt::format("expected {} hexadecimal digits, found {}", digits, hex.size()));
    std::vector<T> values(digits / 2 / sizeof(T));
    for (size_t i = 0; i < digits / 2; ++i) {
      const auto byte = whole_number<uint8_t>(hex.substr(2 * i, 2), 16);
      if (!byte) require(false, fmt::format("byte {} is not hexadecimal", i));
      reinterpret_cast<uint8_t*>(values.data())[i] = *byte;
    }
    return values;
  }

  // From its bit pattern.
  [[nodiscard]] float exact_float() const {
    const auto bits =
        text().starts_with("0x") ? whole_number<uint32_t>(text().substr(2), 16) : std::nullopt;
    require(bits.has_value(), "expected a bit pattern such as \"0x3f800000\"");
    return std::bit_cast<float>(*bits);
  }
};

}  // namespace tb::vectors
