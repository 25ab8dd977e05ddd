#include "results/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

namespace tb {
namespace {

void round_floats(Json& json) {
  if (json.is_structured()) {
    for (Json& child : json) round_floats(child);
  } else if (json.is_number_float()) {
    // JSON has no infinity, which an absurd perplexity can reach.
    constexpr double kLargest = 1e300;
    json = significant(std::clamp(json.get<double>(), -kLargest, kLargest), 6);
  }
}

// File names need not be UTF-8.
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

size_t end_of_json_string(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

std::optional<JsonExcess> json_excess(std::string_view text, size_t most_keys) {
  constexpr size_t kDeepest = 32;
  constexpr std::string_view kMarks = "\"{}[]:";
  std::vector<size_t> keys = {0};  // of each open value
  for (size_t at = 0; (at = text.find_first_of(kMarks, at)) != std::string_view::npos;) {
    const char mark = text[at];
    if (mark == '{' || mark == '[') keys.push_back(0);
    if ((mark == '}' || mark == ']') && keys.size() > 1) keys.pop_back();
    if (keys.size() > kDeepest + 1)
      return JsonExcess{at, fmt::format("the JSON is nested too deeply: over {} levels", kDeepest)};
    if (mark == ':' && ++keys.back() > most_keys)
      return JsonExcess{at, fmt::format("an object has over {} keys", most_keys)};
    at = mark == '"' ? end_of_json_string(text, at) : at + 1;
  }
  return std::nullopt;
}

std::string json_line(Json json) {
  round_floats(json);
  return compact(json) + "\n";
}

std::string json_document(Json json) {
  round_floats(json);
  std::string text;
  append_lines(json, 0, text);
  return text + "\n";
}

}  // namespace tb
