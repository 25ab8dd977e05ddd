#include "support/json_text.h"

#include <fmt/format.h>

#include <algorithm>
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

// For the library's event parser. A syntax error only stops it; `parse` then reports that.
class LimitCheck {
 public:
  explicit LimitCheck(const JsonLimits& limits) : limits_(limits) {}

  bool null() { return count(values_, limits_.values, "the JSON has too many values"); }
  bool boolean(bool /*value*/) { return null(); }
  bool number_integer(int64_t /*value*/) { return null(); }
  bool number_unsigned(uint64_t /*value*/) { return null(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return null(); }
  bool string(const std::string& /*value*/) { return null(); }
  bool binary(const ParsedJson::binary_t& /*value*/) { return null(); }
  bool key(const std::string& /*name*/) {
    return count(keys_.back(), limits_.keys, "an object has too many keys");
  }
  bool start_array(size_t size) { return start_object(size); }
  bool end_array() { return end_object(); }

  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception&) {
    return false;
  }

  bool start_object(size_t /*size*/) {
    keys_.push_back(0);
    return null() && count(depth_, limits_.depth, "the JSON is nested too deeply");
  }

  bool end_object() {
    keys_.pop_back();
    --depth_;
    return true;
  }

 private:
  static bool count(size_t& so_far, size_t limit, const char* excess) {
    if (++so_far > limit) throw InputError(fmt::format("{}; the limit is {}", excess, limit));
    return true;
  }

  JsonLimits limits_;
  size_t values_ = 0;
  size_t depth_ = 0;
  std::vector<size_t> keys_;  // of each value that is open
};

}  // namespace

double significant(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

ParsedJson parse_json(std::string_view text, const JsonLimits& limits) {
  LimitCheck check(limits);
  ParsedJson::sax_parse(text, &check);
  return ParsedJson::parse(text);
}

void reading(const std::string& place, const std::function<void()>& read) {
  try {
    read();
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // begins with the library's code for it
    throw InputError(fmt::format("{}: damaged:{}", place, message.substr(message.find(' '))));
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
