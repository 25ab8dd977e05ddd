#include "model/gguf.h"

#include <nlohmann/json.hpp>

#include "model/model_fixtures.h"
#include "support/files.h"

namespace tb::test {
namespace {

class Gguf : public testing::Test {
 protected:
  void expect_refused(const std::string& bytes, const std::string& message) const {
    expect_refusal([&] { GgufFile(dir_.write("bad.gguf", bytes)); }, message);
  }

  // Returns the path of the first part.
  [[nodiscard]] std::filesystem::path write_parts(const nlohmann::json& files) const {
    std::vector<std::filesystem::path> paths;
    for (const nlohmann::json& file : files) {
      paths.push_back(dir_.write(file["file_name"].get<std::string>(),
                                 from_hex(file["bytes"].get<std::string>())));
    }
    return paths.front();
  }

  static nlohmann::json golden_containers() {
    return nlohmann::json::parse(read_file(shared_dir() / "vectors/gguf.json"))["cases"];
  }

  TempDir dir_;
};

void expect_golden_value(const GgufMetadata& keys, const nlohmann::json& entry) {
  const std::string key = entry["key"];
  const nlohmann::json& value = entry["value"];
  SCOPED_TRACE(key);
  ASSERT_TRUE(keys.has(key));
  const nlohmann::json& element = value.is_array() && !value.empty() ? value[0] : value;
  if (element.is_number_unsigned() && element.get<uint64_t>() > INT64_MAX) {
    expect_refusal([&] { return keys.integer(key); }, "is too large");
  } else if (value.is_array() && element.is_string()) {
    EXPECT_EQ(nlohmann::json(keys.texts(key)), value);
  } else if (value.is_array() && element.is_number_integer()) {
    EXPECT_EQ(nlohmann::json(keys.integers(key)), value);
  } else if (value.is_string()) {
    EXPECT_EQ(keys.text(key), value.get<std::string>());
  } else if (value.is_number_float()) {
    EXPECT_EQ(keys.real(key), value.get<double>());
  } else if (value.is_boolean()) {
    EXPECT_EQ(keys.integer(key) != 0, value.get<bool>());
  } else if (value.is_number_integer()) {
    EXPECT_EQ(keys.integer(key), value.get<int64_t>());
  }
}

TEST_F(Gguf, ReadsTheGoldenContainers) {
  TB_REQUIRE_SHARED();
  for (const nlohmann::json& one : golden_containers()) {
    const GgufFile file(write_parts(one["files"]));
    const nlohmann::json& keys = one["files"][0]["metadata"];
    EXPECT_EQ(file.metadata().size(), keys.size());
    for (const nlohmann::json& entry : keys) expect_golden_value(file.metadata(), entry);

    EXPECT_EQ(file.tensors().size(), 5);
    for (const nlohmann::json& part : one["files"]) {
      const std::string data =
          from_hex(part["bytes"].get<std::string>()).substr(part["data_start"]);
      for (const nlohmann::json& expected : part["tensors"]) {
        const Tensor& tensor = file.tensors().at(expected["name"]);
        EXPECT_EQ(tensor.format->gguf_type, expected["type"]);
        EXPECT_EQ(tensor.k, expected["dims"][0]);
        EXPECT_EQ(std::string(reinterpret_cast<const char*>(tensor.data), tensor.bytes()),
                  data.substr(expected["offset"], expected["size"]));
      }
    }
  }
}

TEST_F(Gguf, RefusesEveryTruncation) {
  TB_REQUIRE_SHARED();
  const nlohmann::json whole = golden_containers()[0]["files"][0];
  const nlohmann::json& last = whole["tensors"].back();
  const size_t end =
      whole["data_start"].get<size_t>() + last["offset"].get<size_t>() + last["size"].get<size_t>();
  const std::filesystem::path path = write_parts(nlohmann::json::array({whole}));
  std::filesystem::resize_file(path, end);
  EXPECT_NO_THROW(GgufFile{path});
  for (size_t length = end; length-- > 0;) {
    std::filesystem::resize_file(path, length);
    EXPECT_THAT([&] { GgufFile{path}; },
                testing::ThrowsMessage<InputError>(
                    testing::ContainsRegex("plain.gguf: (byte [0-9]+:|tensor '.*' is) truncated")))
        << length;
  }
}

TEST_F(Gguf, NamesWhatIsWrongWithSplitFiles) {
  TB_REQUIRE_SHARED();
  const std::filesystem::path first = write_parts(golden_containers()[2]["files"]);
  const std::filesystem::path second = dir_.path() / "parts-00002-of-00003.gguf";
  const std::filesystem::path third = dir_.path() / "parts-00003-of-00003.gguf";
  expect_refusal([&] { GgufFile{second}; }, "by its first part, *-00001-of-00003.gguf");
  std::filesystem::rename(third, second);
  expect_refusal([&] { GgufFile{first}; }, "00002-of-00003.gguf: key 'split.no' should be 1");
  std::filesystem::remove(second);
  expect_refusal([&] { GgufFile{first}; }, "00002-of-00003.gguf: cannot read");
}

TEST_F(Gguf, RefusesBadHeaders) {
  const std::string start = "GGUF" + bytes_of(3);
  const std::string one_key = start + bytes_of<uint64_t>(0) + bytes_of<uint64_t>(1);
  const std::string array = one_key + gguf_string("a") + bytes_of(9);
  expect_refused("GGML" + bytes_of(3), "bad.gguf: byte 0: not a GGUF file");
  expect_refused("GGUF" + bytes_of(1), "byte 4: GGUF version 1 is not supported");
  expect_refused("GGUF" + bytes_of(3 << 24), "byte 4: big-endian");
  expect_refused(start + bytes_of(UINT64_MAX), "byte 8: the tensor count is 18446744073709551615");
  expect_refused(one_key + bytes_of(UINT64_MAX), "byte 24: a key has 18446744073709551615 bytes");
  expect_refused(one_key + gguf_string(""), "a key is empty");
  expect_refused(one_key + gguf_string("a\n") + bytes_of(13), "'a?' has unknown type 13");
  expect_refused(array + bytes_of(9), "array of arrays");
  expect_refused(array + bytes_of(10) + bytes_of(uint64_t{1} << 61), "above the limit");
  expect_refusal([&] { GgufFile{dir_.path()}; }, "cannot read");

  GgufWriter writer;
  writer.set("general.alignment", 48);
  expect_refused(writer.bytes(), "key 'general.alignment' is not a power of two");
}

TEST_F(Gguf, ExtendsTheSignOfSignedIntegersOnly) {
  GgufWriter writer;
  const std::map<int, std::pair<size_t, int64_t>> all_ones = {
      {0, {1, UINT8_MAX}},  {1, {1, -1}}, {2, {2, UINT16_MAX}}, {3, {2, -1}},
      {4, {4, UINT32_MAX}}, {5, {4, -1}}, {11, {8, -1}}};
  for (const auto& [type, size_and_value] : all_ones) {
    writer.keys["a.b"] = bytes_of(type) + std::string(size_and_value.first, '\xff');
    const GgufFile file(dir_.write("m.gguf", writer.bytes()));
    EXPECT_EQ(file.metadata().under("a.").integer("b"), size_and_value.second) << type;
  }
}

TEST_F(Gguf, RefusesBadTensors) {
  const auto with = [](const GgufWriter::Entry& entry) {
    return GgufWriter{.tensors = {{"a", entry}, {"b", {{8}, 0, 32}}}}.bytes();
  };
  expect_refused(with({{1, 1, 1, 1, 1}}), "tensor 'a' has 5 dimensions");
  expect_refused(with({{8, 0}}), "tensor 'a' has a dimension of 0");
  expect_refused(with({{uint64_t{1} << 32, uint64_t{1} << 32}}), "tensor 'a' is above the limit");
  expect_refused(with({{32}, 4}), "tensor 'a' has the unknown type id 4");
  expect_refused(with({{48}, 8}), "rows of 48 elements, but q8_0 has blocks of 32");
  expect_refused(with({{8}, 0, 64}), "tensor 'b' has offset 64 where 32 is expected");
}

TEST_F(Gguf, TellsTheLayoutsOfType42ByTheirExtent) {
  for (const auto& [row_bytes, format] :
       {std::pair<size_t, const char*>{36, "q2_0"}, {34, "pq2_0"}}) {
    // The small tensor fits both. The large one decides, whether or not it is the last.
    for (const char* large : {"a", "z"}) {
      const GgufWriter writer = {
          .tensors = {{"small", {{128}, 42, row_bytes}}, {large, {{128, 64}, 42, 64 * row_bytes}}}};
      const GgufFile file(dir_.write("two-bit.gguf", writer.bytes()));
      EXPECT_EQ(file.tensors().at("small").format->name, format);
      EXPECT_EQ(file.tensors().at(large).format->name, format);
    }
  }
}

}  // namespace
}  // namespace tb::test
