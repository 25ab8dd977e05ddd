#include <fstream>

#include "model/engine.h"
#include "model/gguf_writer.h"
#include "model/model_fixtures.h"
#include "model/quality.h"
#include "model/tensor_specs.h"

namespace tb::test {
namespace {

TEST(Shapes, HaveThePublishedParameterCounts) {
  const std::map<std::string, int64_t> published = {
      {"smollm2-135m", 134'515'008},     {"llama-3.2-1b", 1'235'814'400},
      {"qwen3-1.7b", 1'720'574'976},     {"bonsai-1.7b", 1'720'028'160},
      {"bonsai-8b", 8'188'548'096},      {"bonsai-27b", 26'895'998'464},
      {"qwen3-30b-a3b", 30'532'122'624}, {"qwen3.6-35b-a3b", 34'660'610'688}};
  for (const auto& [shape, expected] : published) {
    int64_t parameters = 0;
    for (const Tensor& tensor : describe_shape(shape, {find_format("q8_0")}).tensors) {
      parameters += tensor.elements();
    }
    EXPECT_EQ(parameters, expected) << shape;
  }
}

TEST(Shapes, AreFoundAsTypedOrRefusedByName) {
  const FormatMix mix = {find_format("q4_k")};
  EXPECT_EQ(describe_shape("Llama-3.2-1B", mix).name, "llama-3.2-1b");
  expect_refusal([&] { describe_shape("bonsai-9b", mix); }, "did you mean 'bonsai-8b'");
  expect_refusal([&] { describe_file("absent.gguf"); }, "absent.gguf: cannot read");
  expect_refusal([&] { describe_shape("smollm2-135m", mix); },
                 "'token_embd.weight' has rows of 576 elements, but q4_k has blocks of 256");
}

TEST(Shapes, FixTheFormatsOfAMixedFile) {
  const Model model = describe_shape("llama-3.2-1b-k-m", {find_format("q4_k")});
  std::map<std::string, int> matrices;
  for (const MatrixUse& use : matrix_uses(model)) ++matrices[std::string(use.tensor->format->name)];
  EXPECT_EQ(matrices, (std::map<std::string, int>{{"q4_k", 96}, {"q6_k", 17}}));
  EXPECT_EQ(model.find("blk.4.ffn_down.weight")->format->name, "q6_k");
  EXPECT_EQ(model.find("blk.5.ffn_down.weight")->format->name, "q4_k");
  for (const std::string& shape : shape_names())
    EXPECT_EQ(describe_shape(shape, {find_format("q8_0")}).name, shape);

  const Format* q8_0 = find_format("q8_0");
  for (const char* tensor : {"ffn_dwon", "attn_norm"}) {
    const FormatMix mix{.rest = q8_0, .fixed = {{q8_0, {tensor}}}};
    expect_refusal([&] { describe_config("m", model.config, mix); },
                   std::string("no quantized matrix '") + tensor);
  }
}

TEST(Shapes, NameTheLineOfAMistake) {
  const TempDir dir;
  const auto refused = [&](const std::string& text, const std::string& message) {
    const std::string path = dir.write("mine.toml", "architecture = 'llama'\n" + text);
    expect_refusal([&] { read_shape(path); }, message);
  };
  refused("layer = 2", "mine.toml:2:1: unknown key 'layer'; did you mean 'layers'");
  refused("layers = 'two'", "mine.toml:2:10: layers: expected a whole number");
  refused("layers = ", "mine.toml:2:10: ");
  refused("tied = 'no'", "mine.toml:2:8: tied: expected true or false");
  refused("experts = 2", "unknown key 'experts'");
  refused("layers = 0", "mine.toml: the layer count is 0");
}

// No architecture has this mixture, and its name is like none of theirs.
TEST(Architectures, AreMadeOfIndependentParts) {
  ModelConfig config = small_config("llama");
  config.architecture = {"toy", kGatedAttention | kRoutedExperts, "own_norm.weight"};
  config.experts = 4;
  Model model = describe_config("toy", config, {find_format("q8_0")});
  EXPECT_EQ(model.find("blk.0.attn_q.weight")->rows, 2 * config.heads * config.head_size);
  EXPECT_EQ(model.find("blk.0.ffn_up_exps.weight")->count, 4);
  EXPECT_NE(model.find("blk.0.own_norm.weight"), nullptr);
  EXPECT_EQ(model.find("blk.0.attn_q_norm.weight"), nullptr);

  Arena arena;
  load_weights(model, arena, 1);
  ThreadPool pool(some_cpus(1));
  WeightStore store(arena);
  Engine engine(model, pool, store, {});
  EXPECT_TRUE(all_finite(engine.evaluate(std::vector{1, 2, 3})));
}

TEST(Slices, KeepWholePeriodsAndTheProportions) {
  const FormatMix mix = {find_format("q8_0"), {{find_format("q3_k"), 3}, {find_format("q4_k"), 1}}};
  const Model whole = describe_shape("qwen3.6-35b-a3b", mix);
  const Model part = slice(whole, 5);
  EXPECT_TRUE(part.is_slice());
  EXPECT_EQ(part.config.layers, 8);
  EXPECT_EQ(part.find("output.weight")->rows, 248320 / 5);
  EXPECT_FALSE(slice(whole, 37).is_slice());

  const auto macs_by_format = [](const Model& model) {
    std::map<std::string_view, int64_t> macs;
    for (const MatrixUse& use : matrix_uses(model))
      macs[use.tensor->format->name] += use.macs_per_token();
    return macs;
  };
  const auto all = macs_by_format(whole);
  EXPECT_EQ(all.at("q4_k"), int64_t{10} * 8 * 3 * 2048 * 512);
  EXPECT_EQ(all.at("q3_k"), 3 * all.at("q4_k"));
  for (const auto& [format, macs] : macs_by_format(part)) EXPECT_EQ(5 * macs, all.at(format));
}

class ModelFile : public testing::Test {
 protected:
  ModelFile() {
    writer_.set("general.architecture", "llama");
    writer_.set("llama.block_count", 2);
    writer_.set("llama.embedding_length", 256);
    writer_.set("llama.feed_forward_length", 256);
    writer_.set("llama.attention.head_count", 8);
    writer_.set("llama.attention.head_count_kv", 2);
    writer_.keys["llama.attention.layer_norm_rms_epsilon"] = bytes_of(6) + bytes_of(1e-5F);
    for (const TensorSpec& spec : tensor_specs(small_config("llama"))) {
      put(spec.tensor.name, spec.tensor.k, spec.tensor.rows, "q1_0");
    }
  }

  void put(const std::string& name, int64_t k, int64_t rows, const char* type) {
    const Format& format = *find_format(type);
    writer_.tensors[name] = {{static_cast<uint64_t>(k), static_cast<uint64_t>(rows)},
                             static_cast<uint32_t>(format.gguf_type),
                             format.row_bytes(k) * rows};
  }

  [[nodiscard]] Model describe() const {
    return describe_file(dir_.write("m.gguf", writer_.bytes()));
  }

  void expect_refused(const std::string& message) const {
    expect_refusal([&] { return describe(); }, "m.gguf: " + message);
  }

  TempDir dir_;
  GgufWriter writer_;
};

TEST_F(ModelFile, IsSlicedLikeAShape) {
  const Model part = slice(describe(), 1);
  EXPECT_EQ(part.find("token_embd.weight")->rows, 51);
  EXPECT_NE(part.find("blk.0.ffn_down.weight")->data, nullptr);
  EXPECT_EQ(part.find("blk.1.attn_norm.weight"), nullptr);
}

TEST_F(ModelFile, NamesItsFaults) {
  put("blk.0.attn_q.bias", 256, 1, "f32");
  expect_refused("tensor 'blk.0.attn_q.bias' has no place in the architecture llama");
  put("blk.1.attn_k.weight", 256, 64, "iq2_xs");
  expect_refused("tensor 'blk.1.attn_k.weight' has the type iq2_xs, which tierbench cannot decode");
  put("blk.1.attn_k.weight", 256, 63, "f16");
  expect_refused(
      "tensor 'blk.1.attn_k.weight' has the shape [256, 63] where [256, 64] is expected");
  writer_.tensors.erase("blk.1.attn_k.weight");
  expect_refused("tensor 'blk.1.attn_k.weight' is missing");
  writer_.set("llama.attention.head_count_kv", 3);
  expect_refused("the head count is 8, not a multiple of 3");
  writer_.set("llama.block_count", UINT32_MAX);
  expect_refused("the layer count is 4294967295, outside 1 to 1024");
  writer_.set("llama.block_count", "two");
  expect_refused("key 'llama.block_count' is not an integer");
  writer_.keys.erase("llama.block_count");
  expect_refused("key 'llama.block_count' is missing");
  writer_.set("general.architecture", "mamba");
  expect_refused("the architecture 'mamba' is not supported");
}

TEST_F(ModelFile, IsLeftToAnotherEngineIfAKeyIsRefused) {
  writer_.keys["llama.attention.causal"] = bytes_of(7) + bytes_of(false);
  writer_.keys["llama.expert_used_count"] =
      bytes_of(9) + bytes_of(4) + bytes_of<uint64_t>(2) + bytes_of(0) + bytes_of(0);
  expect_refused("key 'llama.attention.causal' is false");
  const Model model = describe_any_file(dir_.write("m.gguf", writer_.bytes()));
  EXPECT_THAT(model.foreign, testing::HasSubstr("llama.attention.causal"));
  EXPECT_EQ(slice(model, 1).config.layers, 2);
}

TEST_F(ModelFile, GivesItsRopeScalingToTheFileOfASlice) {
  writer_.keys["llama.rope.scale_linear"] = bytes_of(6) + bytes_of(4.0F);
  writer_.keys["llama.rope.scaling.attn_factor"] = bytes_of(6) + bytes_of(1.5F);
  const Model part = slice(describe(), 1);
  const RopeConfig rope = describe_file(write_gguf(part).path()).config.rope;
  EXPECT_EQ(rope.linear_factor, 4);
  EXPECT_EQ(rope.attention_factor, 1.5);
}

// Any other exception, or a crash, fails the test.
TEST(DamagedModelFile, RunsOrIsRefused) {
  TB_REQUIRE_SHARED();
  const GoldenModel golden = golden_models("qwen3moe").front();
  const TempDir dir;
  const std::filesystem::path path = dir.write("m.gguf", golden.file);
  const auto header = static_cast<int64_t>(golden.file.size() - describe_file(path).bytes());
  ThreadPool pool(some_cpus(1));
  Arena arena;
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  int64_t refused = 0;
  for (int64_t offset = 0; offset < header; ++offset) {
    for (const int flip : {0x01, 0xff, 0}) {
      file.seekp(offset).put(static_cast<char>(golden.file[offset] ^ flip)).flush();
      if (flip == 0) continue;
      try {
        const Model model = describe_file(path);
        WeightStore store(arena);
        Engine(model, pool, store, {.context = 4}).evaluate(golden.tokens);
      } catch (const InputError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, header);
}

}  // namespace
}  // namespace tb::test
