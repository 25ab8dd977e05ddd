#include "variants/module.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <sstream>

#include "machine/process.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "variants/descriptor.h"

namespace tb {
namespace {

constexpr double kDescribeSeconds = 60;

const char* or_else(const char* text, const char* fallback) {
  return text != nullptr ? text : fallback;
}

// `shown` is the name for messages.
const tb_module& load_contents(const std::string& file, const std::string& shown,
                               const Tier& tier) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(dlerror());
  const auto entry =
      reinterpret_cast<decltype(&tierbench_module)>(dlsym(library, "tierbench_module"));
  const tb_module* contents = entry != nullptr ? entry() : nullptr;
  if (contents == nullptr) throw InputError(shown + ": not a module: no tierbench_module");
  if (contents->interface_version != TB_INTERFACE_VERSION) {
    throw InputError(fmt::format("{}: built for interface version {}, not {}; build it again",
                                 shown, contents->interface_version, TB_INTERFACE_VERSION));
  }
  const char* built_for = or_else(contents->tier, "no tier");
  if (tier.name != built_for) {
    throw InputError(fmt::format("{}: built for {}, not {}", shown, built_for, tier.name));
  }
  return *contents;
}

std::string variant_id(const Variant& variant) {
  return fmt::format("{}/{}@{}", variant.format->name, variant.name, variant.tier->name);
}

Module open_file(const std::string& file, const std::filesystem::path& path, const Tier& tier) {
  Module module{.contents = &load_contents(file, path, tier)};
  // The build leaves "flags <flags>" and one "<source> <hash>" a line beside each module.
  auto manifest = read_entries(std::filesystem::path(path).replace_extension("manifest"));
  for (size_t i = 0; i < module.contents->kernel_count; ++i) {
    const tb_kernel& kernel = *module.contents->kernels[i];
    const char* source = or_else(kernel.source, "an unnamed file");
    if (const std::string problem = descriptor_problem(kernel); !problem.empty()) {
      throw InputError(fmt::format("{}: kernel '{}' of {}: {}", path.string(),
                                   or_else(kernel.name, ""), source, problem));
    }
    Variant& variant = module.variants.emplace_back(Variant{
        .name = kernel.name,
        .summary = or_else(kernel.summary, ""),
        .format = find_format(kernel.weight_format),
        .activations = find_format(kernel.activation_format),
        .tier = &tier,
        .exactness = kernel.exactness,
        .layout = or_else(kernel.layout, "plain"),
        .compiler = std::string(trim(or_else(module.contents->compiler, ""))),
        .flags = manifest["flags"],
        .source_hash = manifest[source],
        .kernel = &kernel,
        .priority = kernel.priority,
        .module = module.contents,
        .module_path = path,
    });
    variant.id = variant_id(variant);
  }
  std::ranges::sort(module.variants, {}, &Variant::id);
  const auto twice = std::ranges::adjacent_find(module.variants, {}, &Variant::id);
  if (twice != module.variants.end()) {
    throw InputError(fmt::format("{}: {} is registered twice", path.string(), twice->id));
  }
  return module;
}

// A child sends each variant as one line of these fields, with tabs between and the summary last.
std::string to_line(const Variant& variant) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", variant.name, variant.format->name,
                     variant.activations->name, static_cast<int>(variant.exactness), variant.layout,
                     variant.compiler, variant.flags, variant.source_hash, variant.priority,
                     variant.summary.substr(0, variant.summary.find('\n')));
}

Variant from_line(const std::string& line, const Tier& tier) {
  std::istringstream fields(line);
  const auto next = [&](char end = '\t') {
    std::string field;
    std::getline(fields, field, end);
    return field;
  };
  Variant variant{.name = next(), .tier = &tier};
  variant.format = find_format(next());
  variant.activations = find_format(next());
  variant.exactness = static_cast<tb_exactness>(std::stoi(next()));
  variant.layout = next();
  variant.compiler = next();
  variant.flags = next();
  variant.source_hash = next();
  variant.priority = std::stoi(next());
  variant.summary = next('\n');
  variant.id = variant_id(variant);
  return variant;
}

}  // namespace

Module open_module(const std::filesystem::path& path, const Tier& tier) {
  return open_file(std::filesystem::absolute(path), path, tier);
}

Module open_module_copy(const std::filesystem::path& path, const Tier& tier) {
  // Never closed: the loader knows a library by its name, so the number must not come round again.
  const int copy = memfd_create(path.filename().c_str(), MFD_CLOEXEC);
  if (copy < 0) throw_system_error("cannot copy " + path.string());
  write_all(copy, read_file(path), "a copy of " + path.string());
  return open_file(fmt::format("/proc/self/fd/{}", copy), path, tier);
}

Module describe_module(const std::filesystem::path& path, const Tier& tier,
                       const std::string& unavailable) {
  Child child = Child::fork([&](int output) {
    std::string lines;
    try {
      for (const Variant& variant : open_module(path, tier).variants) lines += to_line(variant);
    } catch (const InputError& error) {
      lines = fmt::format("\t{}\n", error.what());
    }
    write_all(output, lines, "a module's description");
  });
  Module module;
  while (const auto line = child.read_line(kDescribeSeconds)) {
    if (line->starts_with('\t')) throw InputError(line->substr(1));
    Variant& variant = module.variants.emplace_back(from_line(*line, tier));
    variant.unavailable = unavailable;
    variant.module_path = path;
  }
  if (const Exit exit = child.wait(); !exit.ok()) {
    throw InputError(fmt::format("{}: opening it {}; has it a vector constant at namespace scope?",
                                 path.string(), exit.describe()));
  }
  return module;
}

}  // namespace tb
