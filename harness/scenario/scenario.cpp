// From TOML to a Scenario.
#include "scenario/scenario.h"

#include <fmt/format.h>

#include "arms/parse.h"
#include "measure/sampler.h"
#include "model/model.h"
#include "support/name_text.h"
#include "support/toml_table.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostTokens = 8192;
constexpr int64_t kMostDepth = 131072;
constexpr int64_t kMostK = int64_t{1} << 20;

auto integer_in(int64_t least, int64_t most) {
  return [=](const toml::node& node) { return toml_integer(node, least, most); };
}

auto number_in(double least, double most) {
  return [=](const toml::node& node) { return toml_number(node, least, most); };
}

template <NamedEnum E>
auto one_of(const char* what) {
  return [=](const toml::node& node) { return parse_enum<E>(toml_text(node), what); };
}

// Only a build makes some of the catalogue's formats fit to be judged, and none is open yet.
std::string format_name(const toml::node& node) {
  const std::string name = lower_case(toml_text(node));
  const Format* known = find_format(name);
  return known != nullptr && known->gguf_type >= 0 ? name : std::string(parse_format(name).name);
}

auto path_beside(const fs::path& scenario) {
  return [folder = scenario.parent_path()](const toml::node& node) {
    const fs::path path = folder / toml_text(node);
    if (!fs::is_regular_file(path)) throw InputError(path.string() + ": no such file");
    return path.string();
  };
}

std::vector<std::string> joined(std::vector<std::string> first,
                                const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Opens a level's table, which may also set the level's time.
TomlTable level_table(const toml::node& node, Level level, ClaimSpec& claim,
                      const std::vector<std::string>& keys) {
  const TomlTable table(node, joined(keys, {"seconds"}));
  if (table.find("seconds") != nullptr)
    table.read("seconds", claim.seconds[level], number_in(1e-3, 3600));
  return table;
}

void read_threads(const TomlTable& table, ThreadAxes& axes) {
  table.read_list("threads", axes.threads, [](const toml::node& node) {
    return node.is_string() ? parse_threads(toml_text(node))
                            : static_cast<int>(toml_integer(node, 1, 4096));
  });
  table.read_list("placements", axes.placements, one_of<Placement>("placement"));
  table.read_list("memory", axes.memory, one_of<MemoryPolicy>("memory policy"));
}

void read_kernel(const toml::node& node, ClaimSpec& claim) {
  const TomlTable table = level_table(node, Level::kKernel, claim, {"k", "tokens", "regimes"});
  table.read_list("k", claim.kernel.k, integer_in(1, kMostK));
  table.read_list("tokens", claim.kernel.tokens, integer_in(1, kMostTokens));
  table.read_list("regimes", claim.kernel.regimes, one_of<Regime>("regime"));
}

void read_gemm(const toml::node& node, ClaimSpec& claim) {
  const TomlTable table =
      level_table(node, Level::kGemm, claim,
                  {"tokens", "regimes", "routing", "threads", "placements", "memory"});
  table.read_list("tokens", claim.gemm.tokens, integer_in(1, kMostTokens));
  table.read_list("regimes", claim.gemm.regimes, one_of<Regime>("regime"));
  table.read_list("routing", claim.gemm.routing, one_of<RoutingKind>("routing"));
  read_threads(table, claim.gemm);
}

std::map<std::string, double> format_shares(const toml::node& node) {
  if (!node.is_table()) return {{format_name(node), 1}};
  std::map<std::string, double> shares;
  for (const auto& [format, share] : *node.as_table()) {
    shares[std::string(parse_format(format.str()).name)] = toml_number(share, 1e-3, 1e3);
  }
  return shares;
}

void read_model(const toml::node& node, ClaimSpec& claim, const fs::path& path) {
  const TomlTable table = level_table(node, Level::kModel, claim,
                                      {"name", "pp", "tg", "batches", "depths", "layers", "threads",
                                       "placements", "memory", "expert_formats", "rest_format"});
  ModelAxes& axes = claim.model;
  table.read_list("name", axes.names, [&](const toml::node& each) {
    const std::string name = toml_text(each);
    if (const auto shape = find_shape(name)) return *shape;
    if (fs::path(name).extension() == ".gguf" || fs::exists(path.parent_path() / name))
      return path_beside(path)(each);
    throw InputError(fmt::format("unknown shape '{}'; {}", name, suggestion(name, shape_names())));
  });
  table.read_list("pp", axes.pp, integer_in(2, kMostTokens));
  table.read_list("tg", axes.tg, integer_in(kFewestRounds, kMostTokens));
  table.read_list("batches", axes.batches, integer_in(2, 64));
  table.read_list("depths", axes.depths, integer_in(0, kMostDepth));
  table.read_list("layers", axes.layers, [](const toml::node& each) {
    return each.value<std::string>() == "all" ? kWholeModel : toml_integer(each, 1, 4096);
  });
  table.read("expert_formats", axes.expert_formats, format_shares);
  table.read("rest_format", axes.rest_format, format_name);
  read_threads(table, axes);
}

const std::vector<std::string> kInheritedKeys = {"formats", "levels", "phases",
                                                 "kernel",  "gemm",   "model"};

// What the top level sets for all claims, and a claim for itself.
void read_inherited(const TomlTable& table, ClaimSpec& claim, const fs::path& path) {
  table.read_list("formats", claim.formats, format_name);
  table.read_list("levels", claim.levels, one_of<Level>("level"));
  table.read_list("phases", claim.phases, one_of<Phase>("phase"));
  if (const toml::node* node = table.find("kernel")) read_kernel(*node, claim);
  if (const toml::node* node = table.find("gemm")) read_gemm(*node, claim);
  if (const toml::node* node = table.find("model")) read_model(*node, claim, path);
}

Verdict expected_verdict(const toml::node& node) {
  const auto verdict = parse_enum<Verdict>(toml_text(node), "verdict");
  if (verdict != Verdict::kWin && verdict != Verdict::kTie && verdict != Verdict::kLoss) {
    throw InputError("only 'win', 'tie' or 'loss' can be expected");
  }
  return verdict;
}

void read_expectations(const toml::node& node, ClaimSpec& claim) {
  const std::vector<std::string> levels = {"kernel", "gemm", "model"};
  const TomlTable both(node, joined(levels, {"decode", "prefill"}));
  for (const Phase phase : all_values<Phase>()) {
    const auto read_levels = [&](const TomlTable& table) {
      for (const std::string& level : levels) {
        if (table.find(level) != nullptr)
          table.read(level, claim.expected[phase][level], expected_verdict);
      }
    };
    read_levels(both);
    if (const toml::node* own = both.find(name_of(phase))) read_levels(TomlTable(*own, levels));
  }
}

std::optional<Goal> read_goal(const TomlTable& table) {
  const toml::node* ratio = table.find("target");
  if (ratio == nullptr && table.find("target_roof_fraction") == nullptr) return {};
  Goal goal;
  if (ratio != nullptr && ratio->is_string()) {
    table.read("target", goal.no_loss, [](const toml::node& node) {
      if (!same_name(toml_text(node), "no-loss")) throw InputError("expected a ratio or 'no-loss'");
      return true;
    });
  } else {
    table.read("target", goal.ratio, number_in(0.01, 1000));
  }
  table.read("target_roof_fraction", goal.roof_fraction, number_in(0.01, 1));
  return goal;
}

void read_claim(const toml::node& node, ClaimSpec claim, Scenario& scenario, const fs::path& path) {
  const TomlTable table(
      node, joined({"baseline", "candidate", "expect", "target", "target_roof_fraction"},
                   kInheritedKeys));
  for (const char* key : {"baseline", "candidate"}) {
    if (table.find(key) == nullptr)
      throw InputError(fmt::format("{}: the claim has no '{}'", table.place(), key));
  }
  claim.baseline_place = place_of(table.find("baseline")->source());
  claim.candidate_place = place_of(table.find("candidate")->source());
  const auto arm = [](const toml::node& each) { return parse_arm(toml_text(each)); };
  table.read_list("baseline", claim.baselines, arm);
  table.read_list("candidate", claim.candidates, arm);
  if (const toml::node* expect = table.find("expect")) read_expectations(*expect, claim);
  read_inherited(table, claim, path);
  if (const std::optional<Goal> goal = read_goal(table)) {
    scenario.targets.push_back({std::move(claim), *goal});
  } else {
    scenario.claims.push_back(std::move(claim));
  }
}

void read_quality(const toml::node& node, Scenario& scenario, const fs::path& path) {
  const TomlTable table(node, {"tokens", "text", "reference", "max_kl_ratio", "max_mean_kl",
                               "max_worst_kl", "min_top_agreement", "max_perplexity_rise"});
  table.read("tokens", scenario.quality_tokens, integer_in(8, kMostTokens));
  table.read("text", scenario.quality_text, path_beside(path));
  table.read("reference", scenario.quality_reference, path_beside(path));
  QualityGates& gates = scenario.info.gates;
  table.read("max_kl_ratio", gates.max_kl_ratio, number_in(0, 1e9));
  table.read("max_mean_kl", gates.max_mean_kl, number_in(0, 100));
  table.read("max_worst_kl", gates.max_worst_kl, number_in(0, 100));
  table.read("min_top_agreement", gates.min_top_agreement, number_in(0, 1));
  table.read("max_perplexity_rise", gates.max_perplexity_rise, number_in(0, 100));
}

Compiler read_compiler(const std::string& name, const toml::node& node, const fs::path& folder) {
  const TomlTable table(node, {"program", "flags"});
  if (!is_compiler_name(name)) {
    throw InputError(
        fmt::format("{}: a compiler's name has only letters, digits and + - _ .", table.place()));
  }
  Compiler compiler{.name = name, .program = "default"};
  table.read("program", compiler.program, toml_text);
  if (compiler.program.find('/') != std::string::npos) {
    compiler.program = fs::absolute(folder / compiler.program);
  } else {
    compiler.program = find_compiler(compiler.program).value_or(Compiler{}).program;
  }
  const toml::node* flags = table.find("flags");
  if (flags != nullptr && flags->is_string()) {
    compiler.flags = split(toml_text(*flags), " ");
  } else {
    table.read_list("flags", compiler.flags, toml_text);
  }
  return compiler;
}

void read_compilers(const toml::node& node, ArmContext& context) {
  if (!node.is_table())
    throw InputError(place_of(node.source()) + ": expected tables such as [compilers.NAME]");
  for (const auto& [key, entry] : *node.as_table()) {
    const std::string name(key.str());
    context.compilers[name] = read_compiler(name, entry, context.folder);
  }
}

// Absolute paths also stand in the middle of quoted text: "file:/a/k.cpp", "-I/a/include".
std::string text_for_the_record(std::string text) {
  for (const std::string_view opener : {"file:/", "ggml:/", "-I/", "-L/", "-B/"}) {
    for (size_t at = text.find(opener); at != std::string::npos; at = text.find(opener, at + 1)) {
      const size_t root = at + opener.size() - 1;
      const size_t last_slash = text.rfind('/', text.find_first_of("\"'\n", root));
      text.erase(root, last_slash + 1 - root);
    }
  }
  return without_folders(text);
}

}  // namespace

Scenario parse_scenario(std::string_view text, const fs::path& path) {
  const toml::table root = parse_toml(text, path);
  const TomlTable table(root, joined({"description", "budget", "minimum_effect", "time_limit",
                                      "quality", "events", "compilers", "claim"},
                                     kInheritedKeys));
  Scenario scenario{.info = {.name = name_as_text(path.stem().string()),
                             .text = text_for_the_record(std::string(text))}};
  scenario.arms = {.folder = path.parent_path(), .portable = true};
  table.read("description", scenario.info.description, toml_text);
  table.read("budget", scenario.budget, one_of<Budget>("budget"));
  table.read("minimum_effect", scenario.info.minimum_effect, number_in(0.001, 0.9));
  table.read("time_limit", scenario.time_limit, number_in(0.001, 1e6));
  table.read_list("events", scenario.info.events, toml_text);
  if (const toml::node* quality = table.find("quality")) read_quality(*quality, scenario, path);
  if (const toml::node* compilers = table.find("compilers"))
    read_compilers(*compilers, scenario.arms);

  ClaimSpec defaults;
  read_inherited(table, defaults, path);
  const toml::array* claims = root["claim"].as_array();
  if (claims == nullptr || claims->empty()) {
    throw InputError(path.string() + ": there is no claim; each begins with a line [[claim]]");
  }
  for (const toml::node& claim : *claims) read_claim(claim, defaults, scenario, path);
  return scenario;
}

}  // namespace tb
