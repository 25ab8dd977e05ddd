#include "model/gguf.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "machine/mapped_file.h"
#include "support/error.h"
#include "variants/module.h"

namespace tb {
namespace {

// Upstream's Q2_0, of 64 weights. The first Ternary-Bonsai files use it for PQ2_0's bytes.
constexpr int kAmbiguousType = 42;

struct TensorEntry {
  Tensor tensor;
  uint64_t offset = 0;  // from the start of the data
};

// Returns the number of tensors.
uint64_t read_preamble(GgufCursor& cursor) {
  if (cursor.take(4, "the magic number") != "GGUF") cursor.fail("not a GGUF file");
  const auto version = cursor.number<uint32_t>("the version");
  if (version != 0 && (version & 0xffffU) == 0) cursor.fail("big-endian files are not supported");
  if (version != 2 && version != 3) {
    cursor.fail(fmt::format("GGUF version {} is not supported; 2 and 3 are", version));
  }
  return cursor.count("the tensor count", gguf_limits::kTensors);
}

std::array<int64_t, gguf_limits::kDimensions> read_dimensions(GgufCursor& cursor,
                                                              const std::string& what) {
  std::array<int64_t, gguf_limits::kDimensions> dimensions = {1, 1, 1, 1};
  const auto count = cursor.number<uint32_t>(what);
  if (count > dimensions.size()) {
    cursor.fail(
        fmt::format("{} has {} dimensions; the limit is {}", what, count, dimensions.size()));
  }
  uint64_t room = gguf_limits::kTensorElements;
  for (uint32_t i = 0; i < count; ++i) {
    const auto dimension = cursor.number<uint64_t>(what);
    if (dimension == 0) cursor.fail(what + " has a dimension of 0");
    if (dimension > room) {
      cursor.fail(
          fmt::format("{} is above the limit of {} elements", what, gguf_limits::kTensorElements));
    }
    room /= dimension;
    dimensions[i] = static_cast<int64_t>(dimension);
  }
  return dimensions;
}

TensorEntry read_tensor_entry(GgufCursor& cursor) {
  const std::string name(cursor.string("a tensor's name", gguf_limits::kTensorNameBytes));
  const std::string what = "tensor " + in_quotes(name);
  const auto [k, rows, count, outer] = read_dimensions(cursor, what);
  const auto type = cursor.number<int32_t>(what);
  const Format* format = find_gguf_type(type);
  if (format == nullptr) {
    cursor.fail(fmt::format("{} has the unknown type id {}. {}", what, type, kHowToNameABuild));
  }
  if (!format->holds(k)) {
    cursor.fail(fmt::format("{} has rows of {} elements, but {} has blocks of {}", what, k,
                            format->name, format->block_elements));
  }
  // Read first: if it threw inside the braces, GCC 12 would destroy the name twice.
  const auto offset = cursor.number<uint64_t>(what);
  return {{name, format, k, rows, count * outer}, offset};
}

std::string part_suffix(int64_t index, int64_t count) {
  return fmt::format("-{:05}-of-{:05}.gguf", index + 1, count);
}

void limit_parts(const std::string& last, const char* what, size_t sum, uint64_t limit) {
  if (sum <= limit) return;
  throw InputError(fmt::format("{}: the parts are above the limit of {} {}", last, limit, what));
}

}  // namespace

// Members are initialized in the order of the header's fields.
struct GgufFile::Part {
  Part(std::string name, uint64_t header_room)
      : path(std::move(name)),
        file(map_file(path)),
        cursor(path, mapped_text(file), header_room),
        entries(read_preamble(cursor)),
        keys(cursor, cursor.count("the key count", gguf_limits::kKeys)),
        alignment(keys.integer("general.alignment", 32)) {
    if (!std::has_single_bit(alignment)) keys.fail("general.alignment", "is not a power of two");
    for (TensorEntry& entry : entries) entry = read_tensor_entry(cursor);
    data = mapped_text(file).substr(std::min(padded(cursor.offset()), mapped_text(file).size()));
  }

  // Whether some tensor of the ambiguous type has the room of `legacy` and not that of Q2_0.
  [[nodiscard]] bool shows_legacy_layout(const Format& legacy) const {
    for (size_t i = 0; i < entries.size(); ++i) {
      Tensor tensor = entries[i].tensor;
      if (tensor.format->gguf_type != kAmbiguousType || !legacy.holds(tensor.k)) continue;
      const uint64_t end = i + 1 < entries.size() ? entries[i + 1].offset : data.size();
      const uint64_t room = padded(end - entries[i].offset);
      if (room == padded(tensor.bytes())) continue;
      tensor.format = &legacy;
      if (room == padded(tensor.bytes())) return true;
    }
    return false;
  }

  // Checks where each tensor lies. `ambiguous` is what the ambiguous type means in this file.
  void collect(const Format& ambiguous, std::map<std::string, Tensor>& tensors) const {
    uint64_t expected = 0;
    for (auto [tensor, offset] : entries) {
      if (tensor.format->gguf_type == kAmbiguousType) tensor.format = &ambiguous;
      if (!tensor.format->holds(tensor.k)) fail(tensor.name, "mixes the two layouts of type 42");
      if (offset != expected) {
        fail(tensor.name, fmt::format("has offset {} where {} is expected", offset, expected));
      }
      if (offset + tensor.bytes() > data.size()) {
        fail(tensor.name, fmt::format("is truncated: it ends at byte {}, and the file at {}",
                                      padded(cursor.offset()) + offset + tensor.bytes(),
                                      mapped_text(file).size()));
      }
      tensor.data = reinterpret_cast<const std::byte*>(data.data() + offset);
      if (!tensors.emplace(tensor.name, tensor).second) fail(tensor.name, "is repeated");
      expected += padded(tensor.bytes());
    }
  }

  [[noreturn]] void fail(std::string_view tensor, std::string_view cause) const {
    throw InputError(fmt::format("{}: tensor {} {}", path, in_quotes(tensor), cause));
  }

  [[nodiscard]] uint64_t padded(uint64_t bytes) const {
    return (bytes + alignment - 1) & ~(alignment - 1);
  }

  std::string path;
  Mapping file;
  GgufCursor cursor;
  std::vector<TensorEntry> entries;
  GgufMetadata keys;
  uint64_t alignment;
  std::string_view data;
};

GgufFile::GgufFile(const std::filesystem::path& path) {
  parts_.push_back(std::make_shared<Part>(path, gguf_limits::kHeaderBytes));
  if (metadata().integer("split.count", 1) > 1) open_other_parts();

  const Format& legacy = *find_format("pq2_0");
  const bool is_legacy = std::ranges::any_of(
      parts_, [&](const auto& part) { return part->shows_legacy_layout(legacy); });
  for (const auto& part : parts_) {
    part->collect(is_legacy ? legacy : *find_gguf_type(kAmbiguousType), tensors_);
  }
}

void GgufFile::open_other_parts() {
  const int64_t count = metadata().integer("split.count");
  if (count < 0 || std::cmp_greater(count, gguf_limits::kParts)) {
    metadata().fail("split.count", fmt::format("is above the limit of {}", gguf_limits::kParts));
  }
  std::string stem = path();
  const std::string first = part_suffix(0, count);
  if (metadata().integer("split.no") != 0 || !stem.ends_with(first)) {
    throw InputError(
        fmt::format("{}: a split file must be named by its first part, *{}", stem, first));
  }
  stem.resize(stem.size() - first.size());

  size_t found = parts_.front()->entries.size();
  size_t keys = metadata().size();
  for (int64_t index = 1; index < count; ++index) {
    const uint64_t room = parts_.back()->cursor.room_left();
    const Part& part =
        *parts_.emplace_back(std::make_shared<Part>(stem + part_suffix(index, count), room));
    if (part.keys.integer("split.no") != index) {
      part.keys.fail("split.no", fmt::format("should be {} in this part", index));
    }
    found += part.entries.size();
    keys += part.keys.size();
    limit_parts(part.path, "tensors", found, gguf_limits::kTensors);
    limit_parts(part.path, "keys", keys, gguf_limits::kKeys);
  }
  if (metadata().integer("split.tensors.count") != static_cast<int64_t>(found)) {
    metadata().fail("split.tensors.count",
                    fmt::format("disagrees with the {} in the parts", found));
  }
}

const std::string& GgufFile::path() const { return parts_.front()->path; }

const GgufMetadata& GgufFile::metadata() const { return parts_.front()->keys; }

const Tensor& GgufFile::tensor(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) fail(name, "is missing");
  return found->second;
}

void GgufFile::fail(std::string_view tensor, std::string_view cause) const {
  parts_.front()->fail(tensor, cause);
}

}  // namespace tb
