#include "proof/vectors/node.h"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb::vectors {
namespace {

template <class T>
bool parse_hex(std::string_view digits, T& value) {
  const std::optional<T> number = whole_number<T>(digits, 16);
  if (number) value = *number;
  return number.has_value();
}

}  // namespace

Node::Node(std::shared_ptr<const Json> value, std::string file, std::string place)
    : value_(std::move(value)), file_(std::move(file)), place_(std::move(place)) {}

Node Node::read(const std::filesystem::path& path) {
  try {
    return {std::make_shared<const Json>(Json::parse(read_file(path))), path, ""};
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    // Without the library's own prefix, and without the text read, which may be a whole buffer.
    const size_t begin = message.find("] ") + 2;
    throw InputError(fmt::format("{}: {}", path.string(),
                                 message.substr(begin, message.find("; last read") - begin)));
  }
}

Node Node::child(const Json& value, const std::string& step) const {
  return {{value_, &value}, file_, place_ + "/" + step};
}

void Node::refuse(const std::string& cause) const {
  throw InputError(fmt::format("{}: at {}: {}", file_, place_.empty() ? "the top" : place_, cause));
}

bool Node::has(const std::string& key) const { return value_->contains(key); }

Node Node::operator[](const std::string& key) const {
  if (!has(key)) refuse(fmt::format("'{}' is missing", key));
  return child(value_->at(key), key);
}

std::vector<Node> Node::items(std::optional<size_t> count) const {
  if (!value_->is_array()) refuse("expected a list");
  if (count && value_->size() != *count) {
    refuse(fmt::format("expected {} entries, found {}", *count, value_->size()));
  }
  std::vector<Node> nodes;
  for (const Json& item : *value_) nodes.push_back(child(item, std::to_string(nodes.size())));
  return nodes;
}

std::string Node::text() const {
  if (!value_->is_string()) refuse("expected a string");
  return *value_;
}

int64_t Node::integer() const {
  if (value_->is_boolean()) return value_->get<bool>() ? 1 : 0;
  if (!value_->is_number_integer()) refuse("expected an integer");
  return *value_;
}

double Node::real() const {
  if (!value_->is_number()) refuse("expected a number");
  return *value_;
}

std::vector<std::byte> Node::bytes(std::optional<size_t> count) const {
  const std::string hex = text();
  const size_t size = count.value_or(hex.size() / 2);
  if (hex.size() != 2 * size) {
    refuse(fmt::format("expected {} hexadecimal digits, found {}", 2 * size, hex.size()));
  }
  std::vector<std::byte> result(size);
  for (size_t i = 0; i < size; ++i) {
    uint8_t byte = 0;
    if (!parse_hex(std::string_view(hex).substr(2 * i, 2), byte)) {
      refuse(fmt::format("byte {} is not hexadecimal", i));
    }
    result[i] = std::byte{byte};
  }
  return result;
}

std::vector<float> Node::floats(size_t count) const {
  const std::vector<std::byte> raw = bytes(count * sizeof(float));
  std::vector<float> values(count);
  std::memcpy(values.data(), raw.data(), raw.size());
  return values;
}

uint32_t Node::float_bits() const {
  const std::string hex = text();
  uint32_t bits = 0;
  if (!hex.starts_with("0x") || !parse_hex(std::string_view(hex).substr(2), bits)) {
    refuse("expected a bit pattern such as \"0x3f800000\"");
  }
  return bits;
}

int64_t Node::count() const {
  constexpr int64_t kMost = 1 << 24;
  if (integer() < 1 || integer() > kMost) refuse(fmt::format("expected 1 to {}", kMost));
  return integer();
}

int64_t Node::row_length(const Format& format) const {
  if (!format.holds(count())) {
    refuse(fmt::format("a row of {} is a multiple of {} elements, not {}", format.name,
                       format.block_elements, count()));
  }
  return count();
}

const Format* Node::format() const { return find_format(lower_case(text())); }

}  // namespace tb::vectors
