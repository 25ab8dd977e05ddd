// tierbench explain: where the time and the instructions of one or two kernels go.
#include "explain/explain.h"

#include <fmt/format.h>
#include <unistd.h>

#include <memory>

#include "arms/arms.h"
#include "arms/parse.h"
#include "cli/commands.h"
#include "levels/roofs.h"
#include "machine/cpu_lock.h"
#include "records/run_json.h"
#include "render/explanation_text.h"
#include "support/files.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

struct ExplainOptions {
  std::vector<std::string> arms;
  std::string oracle;
  int64_t k = 4096;
  std::optional<int64_t> tokens;
  bool all = false;
  bool json = false;
};

std::vector<ArmChoice> arms_to_explain(const ExplainOptions& options) {
  std::vector<ArmId> ids(options.arms.size());
  std::ranges::transform(options.arms, ids.begin(), parse_arm);
  ArmContext context;
  for (const ArmId& id : ids) note_path(id, context);
  open_oracle(options.oracle);
  for (const ArmId& id : ids) add_formats_of(id, context);
  const Format* format = nullptr;
  for (const ArmId& id : ids) {
    const Format* named = kind_of(id).named_format(id, context);
    if (named != nullptr && format != nullptr && named != format)
      throw InputError("the arms are of different formats, so they do different work");
    if (named != nullptr) format = named;
  }
  if (format == nullptr || !format->can_be_judged())
    throw InputError(
        fmt::format("one format is needed; name it, as in q4_k/{}", options.arms.front()));
  std::vector<ArmChoice> arms;
  for (const ArmId& id : ids) {
    const ArmChoice& arm = arms.emplace_back(choose_arm(id, *format, context));
    if (!arm.runnable()) throw InputError(arm.id() + ": " + arm.info.unavailable);
    if (!format->holds(options.k) || (arm.variant && !arm.variant->activations->holds(options.k)))
      throw InputError(
          fmt::format("--k {}: is no whole number of the blocks of {}", options.k, arm.id()));
  }
  return arms;
}

int run_explain(const ExplainOptions& options) {
  const std::vector<ArmChoice> arms = arms_to_explain(options);
  build_shared_modules();
  hold_own_cpus();
  Arena arena;
  const Roofs roofs = measure_roofs(std::array{Team{}}, assumed_dram_bytes(), arena);
  std::vector calls = {explain_call(arms, workload_to_explain(arms, options.k, 1), roofs)};
  int64_t tile = 1;
  for (const ArmChoice& arm : arms) tile = std::max<int64_t>(tile, arm.info.tile_tokens);
  tile = options.tokens.value_or(tile);
  if (tile > 1)
    calls.push_back(explain_call(arms, workload_to_explain(arms, options.k, tile), roofs));

  if (options.json) {
    Json json = calls.front();
    json["tile"] = tile > 1 ? Json(calls.back()) : Json();
    fmt::print("{}\n", json.dump(2));
    return 0;
  }
  const ExplanationStyle style{
      .colour = isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty(),
      .whole_loops = options.all};
  for (const ExplainedCall& call : calls)
    fmt::print("{}{}", &call == calls.data() ? "" : "\n\n", explanation_text(call, style));
  return 0;
}

Action define_explain(CLI::App& app) {
  const auto options = std::make_shared<ExplainOptions>();
  app.add_option("arm", options->arms,
                 "One arm, or two to compare: q4_k/best, file:kernel.cpp or q6_k/ggml:DIR")
      ->required()
      ->expected(1, 2);
  app.add_option("--k", options->k, "The length of a row")
      ->check(CLI::Range(1, 1 << 16))
      ->capture_default_str();
  app.add_option("--tokens", options->tokens,
                 "The tokens of a tile (default: the arms' largest tile)")
      ->check(CLI::Range(1, 256));
  app.add_option("--oracle", options->oracle, kOracleHelp)->type_name("ggml:DIR");
  app.add_flag("--all", options->all, "List long loops whole");
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return run_explain(*options); };
}

const Registration kExplainCommand({"explain", "Show where a kernel's time and instructions go", 55,
                                    define_explain});

}  // namespace
}  // namespace tb::cli
