// tierbench logits: a model's logits for given tokens, to compare with another engine's.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "arms/arms.h"
#include "arms/parse.h"
#include "cli/commands.h"
#include "ggml/engine_options.h"
#include "machine/placement.h"
#include "model/engine.h"
#include "support/error.h"
#include "support/files.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

struct LogitsRequest {
  std::string model;
  std::vector<int32_t> tokens;
  std::string arm = "best";
  size_t batch = kBatchTokens;
  std::vector<std::string> engine_options;
  std::string oracle;
  std::string out;
};

// An arm that names a format replaces that format's kernel alone.
VariantChoice variants_of_arm(const std::string& arm, const Model& model) {
  if (arm == "float") return {};
  const ArmId id = parse_arm(arm);
  if (id != ArmId{.format = id.format, .kernel = id.kernel, .tier = id.tier})
    throw InputError(arm + ": --arm takes one of tierbench's own kernels, as in q8_0/r4@avx2");
  const Format* named = format_of_arm(id);
  const auto replaces = [named](const Format& format) {
    return format.has_kernels() && (named == nullptr || named == &format);
  };
  if (arm != "best" && std::ranges::none_of(matrix_uses(model), [&](const MatrixUse& use) {
        return replaces(*use.tensor->format);
      })) {
    throw InputError(fmt::format("{}: the arm '{}' would replace no matrix", model.name, arm));
  }
  return [id, replaces](const Format& format) {
    return replaces(format) ? resolve_variant(id, format) : best_variant_if_any(format);
  };
}

int write_logits(const LogitsRequest& request) {
  const BuildOptions options = parse_engine_options(request.engine_options);
  if (!own_engine_takes(options)) throw InputError(kOwnEngineOptions);
  open_oracle(request.oracle);
  const Model model = describe_file(request.model);
  ThreadPool pool(binding_of(default_team()).cpus);
  Arena arena;
  WeightStore store(arena);
  Engine engine(model, pool, store,
                {.choose = variants_of_arm(request.arm, model),
                 .context = std::ssize(request.tokens),
                 .kv_types = kv_types_of(options)});

  std::string bytes;
  for (std::span<const int32_t> left = request.tokens; !left.empty();) {
    const size_t count = std::min(request.batch, left.size());
    const std::span<const float> logits = engine.evaluate(left.first(count), Logits::kAll);
    bytes.append(reinterpret_cast<const char*>(logits.data()), logits.size_bytes());
    left = left.subspan(count);
  }
  replace_file(request.out, bytes);
  fmt::print("{}: {} rows of {} floats\n", request.out, request.tokens.size(),
             model.config.vocabulary);
  return 0;
}

Action define_logits(CLI::App& app) {
  const auto request = std::make_shared<LogitsRequest>();
  app.add_option("--model", request->model, "A GGUF file")->required();
  app.add_option("--tokens", request->tokens, "Token ids, separated by commas")
      ->required()
      ->delimiter(',');
  app.add_option("--arm", request->arm, "A variant or kernel, or 'float' for float activations")
      ->capture_default_str();
  app.add_option("--batch", request->batch, "Tokens per step; 1 decodes")
      ->check(CLI::Range(int64_t{1}, kBatchTokens))
      ->capture_default_str();
  app.add_option("--engine-option", request->engine_options, "type_k=f32 or type_v=f32")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--oracle", request->oracle, kOracleHelp)->type_name("ggml:DIR");
  app.add_option("--out", request->out, "Where to write a row of f32 logits per token")->required();
  return [request] { return write_logits(*request); };
}

const Registration kLogitsCommand({"logits",
                                   "Write a model's logits, to compare with another engine's", 90,
                                   define_logits});

}  // namespace
}  // namespace tb::cli
