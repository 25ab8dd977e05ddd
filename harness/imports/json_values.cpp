#include "imports/json_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "imports/input_text.h"
#include "imports/limits.h"
#include "results/json_text.h"
#include "support/json_tree.h"
#include "support/text.h"

namespace tb {
namespace {

size_t line_breaks(std::string_view text) { return std::ranges::count(text, '\n'); }

class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : rest_(text) {}

  std::vector<JsonObject> objects() && {
    for (skip_space(); !rest_.empty(); skip_space()) {
      if (!opens_json(rest_)) {
        skip_log_line();
      } else if (rest_[0] == '{') {
        read_object();
      } else {
        read_list();
      }
    }
    return std::move(objects_);
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line_ += line_breaks(taken);
    return taken;
  }

  void skip_space() { take(rest_.find_first_not_of(" \t\n,")); }

  void skip_log_line() {
    const size_t line = line_;
    const std::string_view text = take(rest_.find('\n'));
    if (has_text(text, "\":")) refuse_line(line, cited(text) + " is outside any JSON object");
  }

  // llama-bench prints its list as it goes, so its log may fall between the entries.
  void read_list() {
    const size_t first_line = line_;
    take(1);
    for (skip_space(); !rest_.starts_with(']'); skip_space()) {
      if (rest_.empty()) refuse_line(first_line, "the list that opens here is cut short");
      if (rest_[0] == '{') {
        read_object();
      } else {
        skip_log_line();
      }
    }
    take(1);
  }

  // Google Benchmark writes these bare, though JSON has no such words.
  bool skip_non_finite() {
    // NOLINTNEXTLINE(readability-use-anyofallof): it consumes the word that it finds
    for (const std::string_view word : {"NaN", "nan", "Infinity", "inf"}) {
      const size_t sign = rest_[0] == '-' ? 1 : 0;
      if (!rest_.substr(sign).starts_with(word)) continue;
      take(sign + word.size());
      return true;
    }
    return false;
  }

  void read_object() {
    JsonObject& object = objects_.emplace_back(JsonObject{line_});
    size_t depth = 0;
    do {
      if (rest_.empty()) refuse_line(object.line, "the object that opens here is cut short");
      if (rest_[0] == '{') ++depth;
      if (rest_[0] == '}') --depth;
      const size_t size = rest_[0] == '"' ? end_of_json_string(rest_, 0) : 1;
      object.text += skip_non_finite() ? "null" : take(size);
    } while (depth > 0);
  }

  std::string_view rest_;
  size_t line_ = 1;
  std::vector<JsonObject> objects_;
};

}  // namespace

bool opens_json(std::string_view line) {
  if (line.starts_with('{')) return true;
  if (!line.starts_with('[')) return false;
  const size_t next = line.find_first_not_of(" \t", 1);
  return next == std::string_view::npos || has_text("{[]\n", line.substr(next, 1));
}

std::vector<JsonObject> json_objects(std::string_view text) { return JsonScanner(text).objects(); }

Json parse_json(std::string_view text, size_t first_line) {
  if (const auto excess = json_excess(text, import_limits::kKeys, import_limits::kStoredValues))
    refuse_line(first_line + line_breaks(text.substr(0, excess->offset)), excess->cause);
  try {
    return json_tree(text);
  } catch (const Json::parse_error& error) {
    const std::string complaint = json_complaint(error);
    refuse_line(first_line + line_breaks(text.substr(0, error.byte - 1)),
                "not JSON: " + storable(complaint.substr(complaint.find(": ") + 1)));
  } catch (const Json::exception& error) {
    refuse_line(first_line, storable(json_complaint(error)));
  }
}

}  // namespace tb
