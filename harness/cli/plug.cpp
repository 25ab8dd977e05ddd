// tierbench plug: runs a program of a llama.cpp build with our kernels inside.
#include <fmt/format.h>

#include <memory>
#include <random>

#include "arms/kernels.h"
#include "arms/parse.h"
#include "cli/commands.h"
#include "ggml/plug_in.h"
#include "ggml/plugin/protocol.h"
#include "machine/placement.h"
#include "machine/process.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

namespace fs = std::filesystem;

struct PlugOptions {
  std::string build;
  std::vector<std::string> arms = {"best"};
  std::vector<std::string> formats;
  int attention = 0;  // above 0 if it is asked for, and below if it is declined
  bool print_environment = false;
};

// A bare name means the build's own program, if it has one.
fs::path program_of(const GgmlBuild& build, const std::string& name) {
  const fs::path libraries = build.tree.llama.parent_path();
  fs::path program;
  for (const fs::path& folder : {libraries, libraries.parent_path() / "bin"}) {
    if (program.empty() && name.find('/') == std::string::npos)
      program = find_program(folder / name);
  }
  if (program.empty()) program = find_program(name);
  if (program.empty()) throw InputError(name + ": no such program, in the build or on the PATH");
  // The loader says the same, but a wholly static program never loads it.
  const std::string start = TB_GGML_MARK_START;
  const std::string bytes = read_file(program);
  if (bytes.starts_with("\177ELF") && bytes.find(start + TB_GGML_MARK_END) != std::string::npos)
    throw InputError(name +
                     ": has ggml linked in statically; build it with -DBUILD_SHARED_LIBS=ON");
  return program;
}

// For each format, the first that is named.
std::vector<Variant> kernels_for(const GgmlBuild& build, const PlugOptions& options) {
  std::vector<const Format*> formats = formats_with_kernels(options.formats);
  for (const Format* format : options.formats.empty() ? decltype(formats){} : formats) {
    if (!build.types.contains(format))
      throw InputError(fmt::format("{}: it has no {}", options.build, format->name));
  }
  std::erase_if(formats, [&](const Format* format) { return !build.types.contains(format); });
  std::vector<Variant> kernels;
  for (const ArmChoice& arm : choose_kernels(options.arms, formats)) {
    if (!arm.runnable()) throw InputError(arm.id() + ": " + arm.info.unavailable);
    const auto earlier = std::ranges::find(kernels, arm.format, &Variant::format);
    if (earlier == kernels.end()) {
      kernels.push_back(*arm.variant);
    } else if (!arm.info.id.path.empty() && earlier->module_path == arm.variant->module_path) {
      throw InputError(fmt::format("one kernel is needed for {}; choose {} or {}", arm.format->name,
                                   earlier->id, arm.id()));
    }
  }
  return kernels;
}

// Unasked, it comes with a `best` that stands for all formats. It has that arm's tier.
std::optional<AttentionVariant> attention_for(const PlugOptions& options) {
  bool wanted = options.attention > 0;
  const Tier* highest = nullptr;
  for (const std::string& typed : options.arms) {
    const ArmId id = parse_arm(typed);
    if (!id.kind.empty() || !id.format.empty() || !same_name(id.kernel, "best")) continue;
    wanted = wanted || (options.attention == 0 && options.formats.empty());
    if (!id.tier.empty()) highest = &tier_named(id.tier, typed);
    break;
  }
  return wanted ? std::optional(best_attention(highest)) : std::nullopt;
}

void require_proofs(const Plugged& plugged) {
  const ProofOptions options{
      .jobs = parallel_jobs(), .reuse = true, .on_start = [](const std::string& subject) {
        fmt::print(stderr, "Proving {}\n", subject);
      }};
  for (const Proof& proof : prove_plugged(plugged, std::random_device{}(), options)) {
    if (proof.status != ProofStatus::kPass)
      throw std::runtime_error(fmt::format("{} failed its proof: {}", proof.id, proof.reason));
  }
}

int run_plug(const PlugOptions& options) {
  const std::vector<std::string>& command = words_after_dashes();
  if (command.empty() != options.print_environment) {
    throw InputError(
        "plug needs either a command after --, as in `tierbench plug ../llama.cpp -- llama-bench "
        "-m model.gguf`, or --env");
  }
  const std::string_view typed = options.build;
  const fs::path folder =
      ArmContext{}.locate_folder(std::string(typed.substr(typed.starts_with("ggml:") ? 5 : 0)));
  const SharedBuild build = open_ggml_builds(folder, "").front();
  at_place(options.build, [&] { require_pluggable(*build); });
  const fs::path program = command.empty() ? "" : program_of(*build, command.front());
  const Plugged plugged{kernels_for(*build, options), attention_for(options)};
  require_proofs(plugged);
  at_place(options.build, [&] { try_plug_in(*build, plugged); });

  for (const auto& [name, value] : environment_for(make_plug_in(*build, plugged))) {
    if (options.print_environment) fmt::print("{}={}\n", name, shell_quoted(value));
    setenv(name.c_str(), value.c_str(), 1);
  }
  if (options.print_environment) return 0;
  std::vector<std::string> words = command;
  words.front() = program;
  become_program(words);
}

Action define_plug(CLI::App& app) {
  const auto options = std::make_shared<PlugOptions>();
  app.add_option("dir", options->build, "A llama.cpp build with shared libraries")->required();
  app.add_option("arm", options->arms,
                 "Kernels, such as best@avx2 or file:kernel.cpp; for each format the first counts "
                 "(default: best)");
  add_list(app, "--formats", options->formats, "Only these formats");
  app.add_flag("--attention,!--no-attention", options->attention,
               "Compute attention, and weight experts' results, too (default: with best, unless "
               "--formats is given)");
  app.add_flag("--env", options->print_environment,
               "Run nothing, and print the environment that plugs the kernels in");
  app.footer("The command follows two dashes:\n  tierbench plug DIR -- llama-server -m model.gguf");
  return [=] { return run_plug(*options); };
}

const Registration kPlug({"plug", "Run a program of llama.cpp with these kernels inside", 45,
                          define_plug, true});

}  // namespace
}  // namespace tb::cli
