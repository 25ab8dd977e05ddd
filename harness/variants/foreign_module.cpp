#include "variants/foreign_module.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "machine/float_control.h"
#include "support/files.h"
#include "support/hash.h"
#include "variants/guest_module.h"
#include "variants/library_cache.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVecDotSource = R"(#include <dlfcn.h>
#include "foreign/foreign.h"
using VecDot = void(int, float*, size_t, const void*, size_t, const void*, size_t, int);
static VecDot* const vec_dot = reinterpret_cast<VecDot*>(dlsym(dlopen({path}, RTLD_NOW), {symbol}));
tb::ForeignCode tierbench_foreign{{{features}, reinterpret_cast<const void*>(vec_dot)}};
TB_LIFT_VEC_DOT(multiply, vec_dot, {elements}, {bytes})
static const tb_kernel kernel = {{.name = {symbol}, .summary = "{summary}",
    .weight_format = "{format}", .activation_format = "{activations}", .exactness = TB_REORDERED,
    .multiply = multiply, .row_granule = 1, .token_granule = 1, .tile_tokens = 1}};
TB_REGISTER_KERNEL(kernel);
)";

// Nothing if the library does not load. A child finds that out, since loading runs its code.
std::optional<bool> exports(const fs::path& library, const std::string& symbol) {
  constexpr double kSeconds = 20;
  Child child = Child::watch("open " + library.string(), [&](const Child::Send& send) {
    if (void* handle = open_library(library.c_str()))
      send(dlsym(handle, symbol.c_str()) != nullptr ? "yes" : "no");
  });
  const std::optional<std::string> answer = child.read_line(kSeconds);
  return answer ? std::optional(*answer == "yes") : std::nullopt;
}

}  // namespace

fs::path compile_foreign_module(const ForeignModule& module, const Tier& tier) {
  const fs::path kernels = fs::canonical(data_dir() / "kernels");
  const std::string text = fmt::format("// {} {}\n#include <tierbench/kernel.h>\n{}", module.hash,
                                       fmt::join(module.flags, " "), module.source);
  const fs::path source = created_cache_dir() / (hash_of(text) + ".cpp");
  if (!fs::exists(source)) replace_file(source, text);
  fs::path library = build_library(
      {.name = module.name + "@" + tier.name,
       .compiler = default_compiler(),
       .sources = {source, kernels / "common/module.cpp"},
       .compile_flags = {"-O1", "-fvisibility=hidden", "-I" + kernels.string(),
                         "-I" + (kernels / "include").string(),
                         "-DTB_TIER_NAME=" + literal(tier.name),
                         "-DTB_COMPILER=" + literal(module.compiler)},
       .link_flags = {"-Wl,--no-undefined", "-Xlinker",
                      "--version-script=" + (kernels / "common/module.map").string()}});
  if (!fs::exists(manifest_beside(library))) write_manifest(library, module.flags, module.hash);
  return library;
}

std::string literal(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char c : text) result += fmt::format("\\{:03o}", c);
  return result + "\"";
}

std::vector<std::string> scalar_extensions() {
  return {"popcnt", "movbe", "lzcnt", "bmi1", "bmi2"};
}

const Format& judged_format(const std::string& name, const std::string& file) {
  const Format* known = find_format(name);
  if (known != nullptr && !known->can_be_judged() && !known->usual_activations.empty())
    throw InputError(file + ": " + only_a_build_knows(name));
  if (known != nullptr && known->can_be_judged()) return *known;
  return *at_place(file, [&] { return &parse_format(name); });
}

bool is_plain_library(const fs::path& library) {
  return exports(library, "tierbench_module") == false;
}

fs::path wrap_vec_dot(const fs::path& library, const Format& format, const std::string& symbol,
                      const Tier& tier, bool capped) {
  if (exports(library, symbol) != true) {
    throw InputError(fmt::format(
        "{}: exports no function '{}'; `nm -D` lists what it does. C++ needs extern \"C\", and "
        "Rust #[unsafe(no_mangle)]",
        library.filename().string(), symbol));
  }
  const std::string features = capped ? fmt::to_string(fmt::join(scalar_extensions(), " ")) : "*";
  return compile_foreign_module(
      {.name = library.filename(),
       .source = fmt::format(
           kVecDotSource, fmt::arg("path", literal(library.string())),
           fmt::arg("symbol", literal(symbol)), fmt::arg("summary", kWrappedVecDot),
           fmt::arg("features", literal(features)), fmt::arg("elements", format.block_elements),
           fmt::arg("bytes", format.block_bytes), fmt::arg("format", format.name),
           fmt::arg("activations", format.usual_activations)),
       .hash = hash_of(read_file(library))},
      tier);
}

}  // namespace tb
