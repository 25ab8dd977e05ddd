// Structures to and from JSON, field by field.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "support/enum_names.h"
#include "support/json.h"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(tb::Json& json, const std::optional<T>& value) {
    json = value ? tb::Json(*value) : tb::Json();
  }
  static void from_json(const tb::ParsedJson& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

template <tb::NamedEnum E>
struct nlohmann::adl_serializer<E> {
  static void to_json(tb::Json& json, E value) { json = tb::name_of(value); }
  static void from_json(const tb::ParsedJson& json, E& value) {
    value = tb::parse_enum<E>(json.get<std::string>(), "name");
  }
};

namespace tb {

// The field is required. Throws, naming it, if it is missing or has another type.
template <class T>
void get_field(const ParsedJson& json, const char* name, T& value) {
  try {
    json.at(name).get_to(value);
  } catch (const ParsedJson::type_error&) {
    throw InputError(std::string("damaged: '") + name + "' has the wrong type");
  }
}

template <class T>
void get_field(const ParsedJson& json, const char* name, std::optional<T>& value) {
  if (json.contains(name) && !json[name].is_null()) get_field(json, name, value.emplace());
}

template <class T>
bool is_empty(const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    return value == T{};
  } else {
    return value.empty();
  }
}

template <class T>
bool is_empty(const std::optional<T>& value) {
  return !value;
}

}  // namespace tb

#define TB_EACH(macro, ...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(macro, __VA_ARGS__))
#define TB_PUT(field) json[#field] = value.field;
#define TB_GET(field) get_field(json, #field, value.field);
#define TB_PUT_UNLESS_EMPTY(field) \
  if (!is_empty(value.field)) TB_PUT(field)
#define TB_GET_IF_PRESENT(field) \
  if (json.contains(#field)) TB_GET(field)

#define TB_JSON_WRITER(Type, ...) \
  inline void to_json(Json& json, const Type& value) { TB_EACH(TB_PUT, __VA_ARGS__) }

#define TB_JSON_FIELDS(Type, ...)   \
  TB_JSON_WRITER(Type, __VA_ARGS__) \
  inline void from_json(const ParsedJson& json, Type& value) { TB_EACH(TB_GET, __VA_ARGS__) }

// The fields in the parenthesized list `sparse` are left out when they are empty or zero.
#define TB_LIST(...) __VA_ARGS__
#define TB_JSON_SPARSE_FIELDS(Type, sparse, ...)               \
  inline void to_json(Json& json, const Type& value) {         \
    TB_EACH(TB_PUT, __VA_ARGS__)                               \
    TB_EACH(TB_PUT_UNLESS_EMPTY, TB_LIST sparse)               \
  }                                                            \
  inline void from_json(const ParsedJson& json, Type& value) { \
    TB_EACH(TB_GET, __VA_ARGS__)                               \
    TB_EACH(TB_GET_IF_PRESENT, TB_LIST sparse)                 \
  }
