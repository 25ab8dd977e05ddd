// The kinds "container" and "model": whole GGUF files, through the reader and the forward pass.
#include "machine/topology.h"
#include "model/engine.h"
#include "model/gguf.h"
#include "proof/vectors/checks.h"
#include "support/files.h"

namespace tb::vectors {
namespace {

constexpr float kLogitTolerance = 1e-4F;

// GGUF's numbers for the types of metadata.
constexpr int kF32 = 6;
constexpr int kString = 8;
constexpr int kArray = 9;
constexpr int kF64 = 12;

std::filesystem::path write_scratch(const Case& item, const std::filesystem::path& name,
                                    const Node& content) {
  std::filesystem::path path = item.scratch_folder / name.filename();
  const std::vector<char> bytes = content.array<char>();
  replace_file(path, {bytes.data(), bytes.size()});
  return path;
}

bool array_agrees(const GgufMetadata& metadata, const std::string& key, const Node& entry) {
  const int64_t type = entry["elem_type"].integer();
  const std::vector<Node> values = entry["value"].items();
  if (type == kString) return std::ranges::equal(metadata.texts(key), values, {}, {}, &Node::text);
  // No model needs an array of floats, so the reader only steps over one.
  if (type == kF32 || type == kF64) return true;
  return std::ranges::equal(metadata.integers(key), values, {}, {}, &Node::integer);
}

bool entry_agrees(const GgufMetadata& metadata, const Node& entry) {
  const std::string key = entry["key"].text();
  const int64_t type = entry["type"].integer();
  if (!metadata.has(key)) return false;
  if (type == kArray) return array_agrees(metadata, key, entry);
  if (type == kString) return metadata.text(key) == entry["value"].text();
  if (type == kF32 || type == kF64) return metadata.real(key) == entry["value"].real();
  return metadata.integer(key) == entry["value"].integer();
}

// The data is compared too, which checks the alignment and the offsets.
bool tensor_agrees(const GgufFile& file, const Node& part, const Node& entry) {
  const auto found = file.tensors().find(entry["name"].text());
  if (found == file.tensors().end()) return false;
  const Tensor& tensor = found->second;
  std::array<int64_t, 3> extents = {1, 1, 1};
  size_t axis = 0;
  for (const Node& extent : entry["dims"].items()) {
    extents.at(std::min(axis++, extents.size() - 1)) *= extent.integer();
  }
  const std::vector<std::byte> bytes = part["bytes"].array();
  const auto begin = static_cast<size_t>(part["data_start"].integer() + entry["offset"].integer());
  const auto size = static_cast<size_t>(entry["size"].integer());
  entry.require(begin <= bytes.size() && size <= bytes.size() - begin, "lies outside the file");
  return extents == std::array{tensor.k, tensor.rows, tensor.count} &&
         tensor.format->gguf_type == entry["type"].integer() &&
         std::ranges::equal(std::span(tensor.data, tensor.bytes()),
                            std::span(bytes).subspan(begin, size));
}

std::string container_problem(const GgufFile& file, const std::vector<Node>& parts) {
  const std::vector<Node> entries = parts.front()["metadata"].items();
  if (file.metadata().size() != entries.size()) return "the number of keys differs";
  for (const Node& entry : entries) {
    if (!entry_agrees(file.metadata(), entry)) return entry["key"].text() + " differs";
  }
  size_t tensors = 0;
  for (const Node& part : parts) {
    for (const Node& entry : part["tensors"].items()) {
      if (!tensor_agrees(file, part, entry)) return entry["name"].text() + " differs";
      ++tensors;
    }
  }
  return tensors == file.tensors().size() ? "" : "the number of tensors differs";
}

// Feeds the tokens `batch` at a time.
std::string logits_problem(const std::filesystem::path& path, std::span<const int32_t> tokens,
                           size_t batch, const std::vector<float>& expected) {
  Model model = describe_file(path);
  Arena arena;
  load_weights(model, arena, 0);
  ThreadPool pool({host_topology().cpus.front().id});
  WeightStore store(arena);
  Engine engine(model, pool, store, {.context = std::ssize(tokens), .kv_types = kF32Cache});
  std::vector<float> logits;
  for (size_t first = 0; first < tokens.size(); first += batch) {
    const std::span<const float> rows = engine.evaluate(tokens.subspan(first, batch), Logits::kAll);
    logits.insert(logits.end(), rows.begin(), rows.end());
  }
  if (logits.size() != expected.size()) return "the size of the vocabulary differs";
  const auto close = [](float a, float b) { return std::fabs(a - b) < kLogitTolerance; };
  const auto [got, wanted] = std::ranges::mismatch(logits, expected, close);
  if (got == logits.end()) return {};
  return fmt::format("logit {} is {}, not {}", got - logits.begin(), *got, *wanted);
}

// `find_problem` returns what is wrong, or nothing. The file is known to be good, so a refusal is
// the reader's fault and not the user's.
void check_reading(const Case& item, const std::string& subject,
                   const std::function<std::string()>& find_problem) {
  item.check(subject, [&] {
    try {
      if (const std::string problem = find_problem(); !problem.empty()) throw ArmFault(problem);
    } catch (const InputError& error) {
      throw ArmFault(error.what());
    }
  });
}

}  // namespace

void check_container(const Case& item) {
  const std::vector<Node> parts = item.fields["files"].items(1);
  std::vector<std::filesystem::path> paths(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    paths[i] = write_scratch(item, parts[i]["file_name"].text(), parts[i]["bytes"]);
  check_reading(item, "GGUF reader", [&] { return container_problem(GgufFile(paths[0]), parts); });
}

void check_model(const Case& item) {
  const std::filesystem::path path = write_scratch(item, "model.gguf", item.fields["gguf"]);
  std::vector<int32_t> tokens;
  for (const Node& token : item.fields["tokens"].items(1)) {
    tokens.push_back(static_cast<int32_t>(token.integer()));
  }
  const std::vector<float> expected =
      item.fields["logits"].array<float>(tokens.size() * item.fields["vocab"].count());
  check_reading(item, "logits in prefill",
                [&] { return logits_problem(path, tokens, tokens.size(), expected); });
  check_reading(item, "logits in decode",
                [&] { return logits_problem(path, tokens, 1, expected); });
}

}  // namespace tb::vectors
