#include "results/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "support/error.h"
#include "support/name_text.h"

namespace tb {
namespace {

void make_storable(Json& json) {
  if (json.is_structured()) {
    for (Json& child : json) make_storable(child);
  } else if (json.is_number_float()) {
    // JSON has no infinity, which an absurd perplexity can reach.
    constexpr double kLargest = 1e300;
    json = significant(std::clamp(json.get<double>(), -kLargest, kLargest), 6);
  } else if (json.is_string()) {
    json = utf8_text(json.get_ref<const std::string&>());  // a command or a reason may quote a path
  }
}

// A key may come from another program's output, which need not be UTF-8.
std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void append_lines(const Json& json, size_t depth, std::string& text) {
  // The root's lists open out, and so do the lists in its tables, but never an entry of a list.
  const auto structured = [](const Json& child) { return child.is_structured(); };
  if (!json.is_structured() || !std::ranges::any_of(json, structured)) {
    text += compact(json);
    return;
  }
  text += json.is_array() ? "[" : "{";
  const char* separator = "\n";
  for (const auto& item : json.items()) {
    text += std::exchange(separator, ",\n") + std::string(depth + 1, ' ');
    if (json.is_object()) text += compact(item.key()) + ": ";
    if (json.is_object() && (depth == 0 || item.value().is_array())) {
      append_lines(item.value(), depth + 1, text);
    } else {
      text += compact(item.value());
    }
  }
  text += "\n" + std::string(depth, ' ') + (json.is_array() ? "]" : "}");
}

}  // namespace

double significant(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

const Json& part_of(const Json& json, const std::string& key) {
  static const Json absent;
  return json.contains(key) ? json.at(key) : absent;
}

size_t end_of_json_string(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

bool has_outer_key(std::string_view text, std::string_view key) {
  const std::string quoted = fmt::format("\"{}\"", key);
  std::string_view last_string;
  int64_t depth = 0;
  for (size_t at = 0; at < text.size();) {
    const char mark = text[at];
    const size_t end = mark == '"' ? end_of_json_string(text, at) : at + 1;
    if (mark == '"') last_string = text.substr(at, end - at);
    if (mark == '{') ++depth;
    if (mark == '}') --depth;
    if (mark == ':' && depth == 1 && last_string == quoted) return true;
    at = end;
  }
  return false;
}

std::optional<JsonExcess> json_excess(std::string_view text, size_t most_keys, size_t most_values) {
  std::vector<size_t> keys = {0};  // of each open value
  size_t values = 0;
  for (size_t at = 0; at < text.size();) {
    const auto excess = [&](std::string_view cause, size_t limit) {
      return JsonExcess{at, fmt::format("{}; the limit is {}", cause, limit)};
    };
    const char mark = text[at];
    const bool opens = mark == '{' || mark == '[';
    if (opens) keys.push_back(0);
    if ((mark == '}' || mark == ']') && keys.size() > 1) keys.pop_back();
    if (keys.size() > kDeepestJson + 1)
      return excess("the JSON is nested too deeply", kDeepestJson);
    if (mark == ':' && ++keys.back() > most_keys)
      return excess("an object has too many keys", most_keys);
    if ((opens || mark == ',') && ++values > most_values)
      return excess("the JSON has too many values", most_values);
    at = mark == '"' ? end_of_json_string(text, at) : at + 1;
  }
  return std::nullopt;
}

std::string json_complaint(const std::exception& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(message.find(' ') + 1));
}

void reading(const std::string& place, const std::function<void()>& read) {
  try {
    read();
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: damaged: {}", place, json_complaint(error)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

std::string json_line(Json json) {
  make_storable(json);
  return compact(json) + "\n";
}

std::string json_document(Json json) {
  make_storable(json);
  std::string text;
  append_lines(json, 0, text);
  return text + "\n";
}

}  // namespace tb
