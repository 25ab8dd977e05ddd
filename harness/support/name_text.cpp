#include "support/name_text.h"

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "support/json.h"
#include "support/text.h"

namespace tb {
namespace {

// The length of the UTF-8 character that `bytes` starts with, or 0 if it starts with none.
size_t character_length(std::string_view bytes) {
  const int length = std::countl_one(static_cast<uint8_t>(bytes.front()));
  if (length == 0) return 1;
  return Json::accept('"' + std::string(bytes.substr(0, length)) + '"') ? length : 0;
}

}  // namespace

std::string utf8_text(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    if (const size_t length = character_length(bytes); length > 0) {
      text += bytes.substr(0, length);
      bytes.remove_prefix(length);
    } else {
      text += fmt::format("\\x{:02X}", static_cast<uint8_t>(bytes.front()));
      bytes.remove_prefix(1);
    }
  }
  return text;
}

std::string name_as_text(std::string_view name) {
  return utf8_text(replaced(name, "\\x", "\\x5Cx"));
}

std::string name_from_text(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    const bool escaped = text.starts_with("\\x") && text.size() >= 4;
    const auto byte = escaped ? whole_number<uint8_t>(text.substr(2, 2), 16) : std::nullopt;
    name += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 4 : 1);
  }
  return name;
}

}  // namespace tb
