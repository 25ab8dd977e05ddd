#include "support/json_tree.h"

#include <iterator>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tb {
namespace {

// Among so few keys, a search is cheaper than an index.
constexpr size_t kMostKeysToSearch = 32;

// A repeated key keeps its first place and takes its last value.
Json::object_t members_of(std::span<const std::string> keys, std::span<Json> values) {
  Json::object_t members;
  members.reserve(keys.size());
  std::unordered_map<std::string_view, Json*> index;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys.size() <= kMostKeysToSearch) {
      members[keys[i]] = std::move(values[i]);
      continue;
    }
    Json*& place = index[keys[i]];
    if (place == nullptr) place = &members.emplace_back(keys[i], nullptr).second;
    *place = std::move(values[i]);
  }
  return members;
}

// The library's SAX interface. A list or an object is made once, when it closes.
class TreeBuilder {
 public:
  Json root() { return std::move(values_.back()); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  bool binary(const Json::binary_t& value) { return add(value); }

  bool key(const std::string& name) {
    keys_.push_back(name);
    return true;
  }

  bool start_array(size_t /*size*/) {
    starts_.push_back(values_.size());
    return true;
  }

  bool start_object(size_t size) { return start_array(size); }

  bool end_array() {
    const std::span<Json> items = open_values();
    return close(Json::array_t(std::move_iterator(items.begin()), std::move_iterator(items.end())));
  }

  bool end_object() {
    const std::span<Json> values = open_values();
    Json::object_t members = members_of(std::span(keys_).last(values.size()), values);
    keys_.resize(keys_.size() - values.size());
    return close(std::move(members));
  }

  template <class Error>
  static bool parse_error(size_t /*byte*/, const std::string& /*token*/, const Error& error) {
    throw error;
  }

 private:
  bool add(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  std::span<Json> open_values() { return std::span(values_).subspan(starts_.back()); }

  bool close(Json whole) {
    values_.resize(starts_.back());
    starts_.pop_back();
    return add(std::move(whole));
  }

  // Of all that is open, the outermost first.
  std::vector<std::string> keys_;
  std::vector<Json> values_;
  std::vector<size_t> starts_;  // in `values_`
};

}  // namespace

Json json_tree(std::string_view text) {
  TreeBuilder builder;
  Json::sax_parse(text, &builder);
  return builder.root();
}

}  // namespace tb
