// A file just within a limit is read, and one just past it is refused.
#include <fmt/format.h>

#include "model/gguf.h"
#include "model/model_fixtures.h"

namespace tb::test {
namespace {

class GgufLimits : public testing::Test {
 protected:
  [[nodiscard]] std::filesystem::path write() const {
    return dir_.write("m.gguf", writer_.bytes());
  }

  // Both parts hold the writer's keys. Zeros that take no room on disk follow the last of them.
  [[nodiscard]] std::filesystem::path write_two_parts(uint64_t zeros = 0) {
    std::filesystem::path path;
    writer_.set("split.count", 2);
    writer_.set("split.tensors.count", 0U);
    for (const uint32_t part : {1, 0}) {
      writer_.set("split.no", part);
      path = dir_.write(fmt::format("m-{:05}-of-00002.gguf", part + 1), writer_.bytes());
      resize_file(path, file_size(path) + zeros);
    }
    return path;
  }

  void set_bytes(const std::string& key, uint64_t count, const std::string& bytes) {
    writer_.keys[key] = bytes_of(9) + bytes_of(0) + bytes_of(count) + bytes;
  }

  TempDir dir_;
  GgufWriter writer_;
};

TEST_F(GgufLimits, HeadersAddUpOverTheParts) {
  const auto with_text_of = [&](uint64_t bytes) {
    writer_.keys["z"] = bytes_of(8) + bytes_of(bytes);
    return write_two_parts(bytes);
  };
  EXPECT_NO_THROW(GgufFile{with_text_of(gguf_limits::kHeaderBytes / 2 - 1000)});
  expect_refusal([&] { GgufFile{with_text_of(gguf_limits::kHeaderBytes / 2)}; },
                 "the header is longer than the limit");
}

TEST_F(GgufLimits, KeysAddUpOverTheParts) {
  for (uint32_t key = 3; key < gguf_limits::kKeys / 2; ++key) writer_.set(std::to_string(key), key);
  EXPECT_NO_THROW(GgufFile{write_two_parts()});
  writer_.set("one more", 1);
  expect_refusal([&] { GgufFile{write_two_parts()}; }, "above the limit of 65536 keys");
}

TEST_F(GgufLimits, PartsAreCountedBeforeAnyIsOpened) {
  writer_.set("split.count", gguf_limits::kParts + 1);
  expect_refusal([&] { GgufFile{write()}; }, "'split.count' is above the limit of 1024");
}

TEST_F(GgufLimits, ALargeValueIsRefusedOnlyIfItIsRead) {
  constexpr uint64_t kMost = gguf_limits::kReadElements;
  set_bytes("list", kMost, std::string(kMost, '\1'));
  set_bytes("longer list", kMost + 1, std::string(kMost + 1, '\1'));
  writer_.set("text", std::string(gguf_limits::kReadTextBytes, 'a').c_str());
  writer_.set("longer text", std::string(gguf_limits::kReadTextBytes + 1, 'a').c_str());
  const GgufFile file(write());
  EXPECT_EQ(file.metadata().integers("list").size(), kMost);
  EXPECT_EQ(file.metadata().text("text").size(), gguf_limits::kReadTextBytes);
  expect_refusal([&] { return file.metadata().integers("longer list"); }, "has 1048577 elements");
  expect_refusal([&] { return file.metadata().text("longer text"); }, "has 65537 bytes");
}

TEST_F(GgufLimits, HoldForAnArchitectureThatOnlyAnotherEngineRuns) {
  writer_.set("general.architecture", "mamba");
  writer_.tensors["token_embd.weight"] = {{8, 1}, 0, 32};
  writer_.set("mamba.block_count", 1024);
  EXPECT_EQ(describe_any_file(write()).config.layers, 1024);
  writer_.set("mamba.block_count", 1025);
  expect_refusal([&] { return describe_any_file(write()); }, "m.gguf: the layer count is 1025");
}

TEST(ShapeLimits, BoundTheFileAndTheContext) {
  const TempDir dir;
  std::string key;
  while (key.size() < (16 << 10) - 10) key += "a.";
  expect_refusal([&] { return read_shape(dir.write("s.toml", key + "a = 1")); },
                 "nested more deeply");
  expect_refusal([&] { return read_shape(dir.write("s.toml", key + key + "a = 1")); },
                 "s.toml: the file is larger than the limit of 16");

  ModelConfig config = small_config("qwen3");
  config.rope.yarn_context = 1 << 20;
  config.rope.yarn_factor = 1024;
  EXPECT_NO_THROW(check_config(config, "s"));
  config.rope.yarn_factor = 1025;
  expect_refusal([&] { check_config(config, "s"); }, "s: YaRN's context is above the limit");
}

}  // namespace
}  // namespace tb::test
