#include "variants/dotnet_module.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"
#include "variants/dotnet.h"
#include "variants/foreign_module.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// The C++ for one line of Tierbench.Entries.Describe.
std::string descriptor_source(const std::string& line, int number, const std::string& file) {
  std::istringstream fields(line.substr(line.find('\t') + 1));
  const auto next = [&] {
    std::string field;
    std::getline(fields, field, '\t');
    return field;
  };
  const auto next_number = [&] { return whole_number<int>(next()).value_or(0); };
  const std::string name = next();
  const Format& format = judged_format(lower_case(next()), file);
  std::string activations = lower_case(next());
  if (activations.empty()) activations = format.usual_activations;
  const int exactness = next_number();
  std::string ending;
  for (const char* field : {"row_granule", "token_granule", "tile_tokens"})
    ending += fmt::format(".{} = {}, ", field, next_number());
  for (const char* field : {"instructions", "tile_instructions"})
    ending += fmt::format(".{} = {}, ", field, literal(next()));
  std::string routines;
  for (const char* routine :
       {"packed_bytes", "pack", "prepared_bytes", "prepare", "scratch_bytes"}) {
    if (next_number() == 0) continue;
    if (routines.empty() && std::string_view(routine).starts_with("pack"))
      routines = ".layout = " + literal(name) + ", ";
    routines += fmt::format(".{0} = {0}<{1}>, ", routine, number);
  }
  return fmt::format(
      "const tb_kernel kernel{0} = {{.name = {1}, .summary = \"a C# kernel\", .source = {2}, "
      ".weight_format = \"{3}\", .activation_format = {4}, .exactness = tb_exactness({5}), "
      "{6}.multiply = multiply<{0}, {7}, {8}>, {9}}};\nTB_REGISTER_KERNEL(kernel{0});\n",
      number, literal(name), literal(file), format.name, literal(activations), exactness, routines,
      format.block_elements, format.block_bytes, ending);
}

std::string descriptors_of(const fs::path& assembly, const Tier& tier, const std::string& file) {
  const ChildOutput output = run_assembly(assembly, &tier);
  if (!output.exit.ok()) {
    throw InputError(
        fmt::format("{}: listing its kernels failed: {}", file,
                    output.lines.empty() ? output.exit.describe() : output.lines.back()));
  }
  std::string source;
  int number = 0;
  for (const std::string& line : output.lines) {
    if (line.starts_with("kernel\t")) source += descriptor_source(line, number++, file);
  }
  if (number > 0) return source;
  throw InputError(file +
                   ": has no kernel; mark a method with [Tierbench.VecDot(\"q8_0\")], or derive a "
                   "class from Tierbench.Kernel");
}

// .NET needs SSE4.2 of every CPU, and may use VNNI in either encoding that the CPU has.
std::string further_features(const Tier& tier) {
  return fmt::format("{} sse3 ssse3 sse4_1 sse4_2{}", fmt::join(scalar_extensions(), " "),
                     std::ranges::count(tier.features, "avx512_vnni") > 0 ? " avx_vnni" : "");
}

fs::path build_csharp_module(const fs::path& source, const Tier& tier) {
  const fs::path assembly = compile_assembly({source});
  const Dotnet& dotnet = *installed_dotnet();
  ForeignModule module{
      .name = source.filename(),
      .compiler = fmt::format(".NET {} (SDK {})", dotnet.version(), dotnet.sdk.filename().string()),
      .hash = hash_of(read_file(source))};
  std::string variables;
  for (const auto& [name, value] : jit_variables(&tier)) {
    variables += fmt::format(R"({{"{}", "{}"}}, )", name, value);
    module.flags.push_back(name.substr(name.find('_') + 1) + "=" + value);
  }
  module.source = fmt::format(
      "#include \"foreign/dotnet.h\"\ntb::ForeignCode tierbench_foreign{{\"{}\", nullptr, "
      "tb::dotnet::counts}};\n"
      "namespace tb::dotnet {{\n"
      "constexpr std::pair<const char*, const char*> kVariables[] = {{{}}};\n"
      "const Setting kSetting = {{{}, {}, kVariables}};\n{}}}\n",
      further_features(tier), variables, literal(dotnet.runtime.string()),
      literal(assembly.string()), descriptors_of(assembly, tier, module.name));
  return compile_foreign_module(module, tier);
}

}  // namespace

fs::path compile_csharp_module(const fs::path& source, const Tier& tier) {
  // Once in a process, so that all claims about a file judge the same state of it.
  static std::map<std::pair<fs::path, const Tier*>, fs::path> compiled;
  fs::path& module = compiled[{source, &tier}];
  if (module.empty()) module = build_csharp_module(source, tier);
  return module;
}

}  // namespace tb
