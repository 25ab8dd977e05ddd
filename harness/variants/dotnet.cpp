#include "variants/dotnet.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "machine/cpu.h"
#include "machine/system_files.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/scratch_folder.h"
#include "support/text.h"
#include "variants/library_cache.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestDotnet = 8;

// The switch DOTNET_Enable<name>, and the feature that a tier needs to have it on. The names differ
// between versions, which ignore those of others; the trace has the last word.
constexpr auto kJitSwitches = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"AVX", "avx2"},
    {"AVX2", "avx2"},
    {"AVX512", "avx512f"},
    {"AVX512F", "avx512f"},
    {"AVXVNNIINT", "avx_vnni_int8"},
    {"Arm64Dp", "asimddp"},
});
constexpr std::string_view kUnusedSwitches =
    "AVX512v2 AVX512v3 AVX512VBMI AVX10v1 AVXIFMA APX GFNI Arm64Sve";

// By the last of a tier's features. AvxVnni is .NET's only class for VNNI, in either encoding.
const std::map<std::string, std::string> kIntrinsicClasses = {{"ssse3", "X86.Ssse3"},
                                                              {"f16c", "X86.Avx2"},
                                                              {"avx_vnni", "X86.AvxVnni"},
                                                              {"avx_vnni_int8", "X86.AvxVnniInt8"},
                                                              {"avx512vl", "X86.Avx512BW"},
                                                              {"avx512_vnni", "X86.AvxVnni"},
                                                              {"avx512_bf16", "X86.Avx512Bf16"},
                                                              {"asimd", "Arm.AdvSimd"},
                                                              {"asimddp", "Arm.Dp"}};

// Of the folder's entries, whose names are versions. Empty if there is none.
fs::path newest_in(const fs::path& folder) {
  fs::path newest;
  for (const fs::path& entry : entries_of(folder)) {
    if (leading_number(entry.filename().string()) && strverscmp(entry.c_str(), newest.c_str()) > 0)
      newest = entry;
  }
  return newest;
}

std::optional<Dotnet> find_dotnet() {
  const fs::path named = environment("DOTNET_ROOT");
  const fs::path program = find_program(named / "dotnet");
  if (program.empty()) return {};
  const fs::path root = fs::canonical(program).parent_path();
  const fs::path pack = newest_in(root / "packs/Microsoft.NETCore.App.Ref");
  const std::vector<fs::path> frameworks = entries_of(pack / "ref");
  Dotnet dotnet{root / "dotnet", newest_in(root / "sdk"),
                newest_in(root / "shared/Microsoft.NETCore.App")};
  if (dotnet.sdk.empty() || pack.empty() || frameworks.empty() ||
      leading_number(dotnet.version()).value_or(0) < kOldestDotnet)
    return {};
  dotnet.references = frameworks.front();
  return dotnet;
}

const Dotnet& required_dotnet() {
  if (!installed_dotnet()) throw InputError(kNoDotnet);
  return *installed_dotnet();
}

ChildOutput run_dotnet(std::vector<std::string> arguments, const Variables& variables) {
  constexpr double kSilentSeconds = 120;
  arguments.insert(arguments.begin(), {required_dotnet().program, "exec"});
  const auto prepare = [&] {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  };
  return run_program(arguments, {.prepare = prepare}, kSilentSeconds);
}

// It then needs neither ICU nor LTTng, and opens no socket for debuggers.
Variables plain_variables() {
  return {{"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"},
          {"DOTNET_EnableDiagnostics", "0"},
          {"DOTNET_LTTng", "0"}};
}

}  // namespace

const std::optional<Dotnet>& installed_dotnet() {
  static const std::optional<Dotnet> dotnet = find_dotnet();
  return dotnet;
}

Variables jit_variables(const Tier* tier) {
  Variables variables = plain_variables();
  if (tier == nullptr) return variables;
  variables.insert({{"DOTNET_TieredCompilation", "0"},
                    {"DOTNET_ReadyToRun", "0"},  // or the framework's code would be precompiled
                    {"DOTNET_gcConcurrent", "0"},
                    {"DOTNET_EnableWriteXorExecute", "0"}});  // so that a trace can set breakpoints
  const auto set = [&](std::string_view name, bool on) {
    variables[fmt::format("DOTNET_Enable{}", name)] = on ? "1" : "0";
  };
  const auto has = [&](std::string_view feature) {
    return std::ranges::count(tier->features, feature) > 0;
  };
  for (const auto& [name, feature] : kJitSwitches) set(name, has(feature));
  for (const std::string& name : split(kUnusedSwitches, " ")) set(name, false);
  set("HWIntrinsic", !tier->features.empty());
  set("AVXVNNI", has("avx_vnni") || has("avx512_vnni"));
  const bool narrow = tier->flags.find("-mprefer-vector-width=256") != std::string::npos;
  variables["DOTNET_PreferredVectorBitWidth"] = narrow ? "256" : "512";
  return variables;
}

fs::path compile_assembly(const std::vector<fs::path>& sources) {
  const Dotnet& dotnet = required_dotnet();
  std::vector<fs::path> files = sources;
  for (const char* name : {"Tierbench.cs", "Entries.cs"})
    files.push_back(data_dir() / "kernels/foreign" / name);
  std::string subject = dotnet.sdk.string() + dotnet.runtime.string();
  for (const fs::path& file : files) subject += hash_of(read_file(file));
  const fs::path folder = cache_dir() / ("assembly-" + hash_of(subject));
  if (fs::exists(folder)) return folder / "kernel.dll";

  const ScratchFolder scratch(created_cache_dir() / "building-");
  fs::create_directory(scratch / "assembly");
  // Projects have these unless they turn ImplicitUsings off.
  files.emplace_back(scratch / "usings.cs");
  replace_file(files.back(),
               "global using System; global using System.Collections.Generic; global using "
               "System.IO; global using System.Linq; global using System.Threading;");
  std::vector<std::string> command = split(
      "-nologo -noconfig -nostdlib -unsafe -optimize -deterministic -nullable:annotations -warn:0 "
      "-target:exe -main:Tierbench.Entries",
      " ");
  command.insert(command.begin(), dotnet.sdk / "Roslyn/bincore/csc.dll");
  // The compiler takes a comma or a semicolon outside quotation marks for the end of a path.
  const auto quoted = [](const fs::path& path) {
    return "\"" + fs::absolute(path).string() + "\"";
  };
  command.push_back("-out:" + quoted(scratch / "assembly/kernel.dll"));
  for (const fs::path& file : entries_of(dotnet.references)) {
    if (file.extension() == ".dll") command.push_back("-r:" + quoted(file));
  }
  std::ranges::transform(files, std::back_inserter(command), quoted);
  if (!sources.empty()) fmt::print(stderr, "Compiling {}\n", sources.front().filename().string());
  if (const ChildOutput output = run_dotnet(command, plain_variables()); !output.exit.ok()) {
    fmt::print(stderr, "{}", output.text());
    throw InputError(files.front().string() + " does not compile");
  }
  replace_file(scratch / "assembly/kernel.runtimeconfig.json",
               fmt::format(R"({{"runtimeOptions": {{"framework": )"
                           R"({{"name": "Microsoft.NETCore.App", "version": "{}"}}}}}})",
                           dotnet.version()));
  std::error_code made_meanwhile;
  fs::rename(scratch / "assembly", folder, made_meanwhile);
  return folder / "kernel.dll";
}

ChildOutput run_assembly(const fs::path& assembly, const Tier* tier,
                         const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {assembly};
  command.insert(command.end(), arguments.begin(), arguments.end());
  Variables variables = jit_variables(tier);
  variables.erase("DOTNET_ReadyToRun");  // nothing is timed, and it starts sooner
  return run_dotnet(command, variables);
}

std::map<std::string, DotnetSupport> dotnet_support() {
  std::vector<const Tier*> tiers;
  std::vector<std::string> classes;
  for (const Tier& tier : all_tiers()) {
    if (tier.architecture != host_cpu().architecture || tier.features.empty() ||
        !kIntrinsicClasses.contains(tier.features.back()))
      continue;
    tiers.push_back(&tier);
    classes.push_back(kIntrinsicClasses.at(tier.features.back()));
  }
  const ChildOutput output = run_assembly(compile_assembly({}), nullptr, classes);
  if (output.lines.size() != classes.size()) throw InputError("dotnet " + output.exit.describe());
  std::map<std::string, DotnetSupport> support;
  for (size_t i = 0; i < tiers.size(); ++i)
    support[tiers[i]->name] = {classes[i].substr(classes[i].find('.') + 1), output.lines[i]};
  return support;
}

}  // namespace tb
