// Enums that users type and files store. Each declares its names, in order, beside itself:
//   constexpr auto enum_names(Level) { return names("kernel", "gemm", "model"); }
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace tb {

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> names(Names... each) {
  return {each...};
}

template <class E>
concept NamedEnum = requires(E value) { enum_names(value); };

template <NamedEnum E>
std::string name_of(E value) {
  return std::string(enum_names(value).at(static_cast<size_t>(value)));
}

template <NamedEnum E>
std::vector<std::string> all_names() {
  const auto known = enum_names(E{});
  return {known.begin(), known.end()};
}

template <NamedEnum E>
std::vector<E> all_values() {
  std::vector<E> values(enum_names(E{}).size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<E>(i);
  return values;
}

// Throws InputError with a suggestion. `what` names the kind of thing, as in "level".
template <NamedEnum E>
E parse_enum(std::string_view typed, std::string_view what) {
  const auto known = enum_names(E{});
  for (size_t i = 0; i < known.size(); ++i) {
    if (same_name(typed, known[i])) return static_cast<E>(i);
  }
  throw InputError("unknown " + std::string(what) + " '" + std::string(typed) + "'; " +
                   suggestion(typed, all_names<E>()));
}

}  // namespace tb
