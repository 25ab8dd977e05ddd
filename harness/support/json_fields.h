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
  static void from_json(const tb::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

template <tb::NamedEnum E>
struct nlohmann::adl_serializer<E> {
  static void to_json(tb::Json& json, E value) { json = tb::name_of(value); }
  static void from_json(const tb::Json& json, E& value) {
    value = tb::parse_enum<E>(json.get<std::string>(), "name");
  }
};

#define TB_PUT_FIELD(field) json[#field] = value.field;
#define TB_GET_FIELD(field) \
  if (json.contains(#field)) json.at(#field).get_to(value.field);

#define TB_JSON_WRITER(Type, ...)                                        \
  inline void to_json(Json& json, const Type& value) {                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TB_PUT_FIELD, __VA_ARGS__)) \
  }

// An absent field keeps its default, so a file from before the field existed still opens.
#define TB_JSON_FIELDS(Type, ...)                                        \
  TB_JSON_WRITER(Type, __VA_ARGS__)                                      \
  inline void from_json(const Json& json, Type& value) {                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TB_GET_FIELD, __VA_ARGS__)) \
  }
