#include "variants/module.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <sstream>

#include "machine/float_control.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "variants/descriptor.h"

namespace tb {
namespace {

constexpr double kDescribeSeconds = 20;

const char* or_else(const char* text, const char* fallback) {
  return text != nullptr ? text : fallback;
}

// `shown` is the name for messages.
const tb_module& load_contents(const std::string& file, const std::string& shown) {
  void* library = open_library(file.c_str());
  if (library == nullptr) throw InputError(dlerror());
  const auto entry =
      reinterpret_cast<decltype(&tierbench_module)>(dlsym(library, "tierbench_module"));
  const tb_module* contents = entry != nullptr ? entry() : nullptr;
  if (contents == nullptr) throw InputError(shown + ": not a module: no tierbench_module");
  if (contents->interface_version != TB_INTERFACE_VERSION) {
    throw InputError(fmt::format("{}: built for interface version {}, not {}; build it again",
                                 shown, contents->interface_version, TB_INTERFACE_VERSION));
  }
  return *contents;
}

std::string variant_id(const Variant& variant) {
  return fmt::format("{}/{}@{}", variant.format->name, variant.name, variant.tier->name);
}

Module open_file(const std::string& file, const std::filesystem::path& path, const Tier& tier) {
  Module module{.contents = &load_contents(file, path)};
  const char* built_for = or_else(module.contents->tier, "no tier");
  if (tier.name != built_for) {
    throw InputError(fmt::format("{}: built for {}, not {}", path.string(), built_for, tier.name));
  }
  auto manifest = read_entries(manifest_beside(path));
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

// The lines of `answer`, which opens the module in a child. An InputError comes back as a line that
// begins with a tab, and an empty line shows that the child reached its end.
std::vector<std::string> ask_child(const std::filesystem::path& path,
                                   const std::function<std::string()>& answer) {
  Child child = Child::watch("open " + path.string(), [&](const Child::Send& send) {
    std::string lines;
    try {
      lines = answer();
    } catch (const InputError& error) {
      lines = fmt::format("\t{}\n", error.what());
    }
    send(lines);
  });
  std::vector<std::string> lines;
  while (const auto line = child.read_line(kDescribeSeconds)) {
    if (line->starts_with('\t')) throw InputError(line->substr(1));
    if (line->empty()) return lines;
    lines.push_back(*line);
  }
  throw LoadFailure(path, child.wait());
}

}  // namespace

LoadFailure::LoadFailure(const std::filesystem::path& path, const Exit& exit)
    : InputError(fmt::format("{}: opening it {}; has it a vector constant at namespace scope?",
                             path.string(), exit.describe())),
      kind(failure_of(exit)),
      reason(exit.describe() + " while its module was loaded, before any call") {}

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
  const auto describe = [&] {
    std::string lines;
    for (const Variant& variant : open_module(path, tier).variants) lines += to_line(variant);
    return lines;
  };
  Module module;
  for (const std::string& line : ask_child(path, describe)) {
    Variant& variant = module.variants.emplace_back(from_line(line, tier));
    variant.unavailable = unavailable;
    variant.module_path = path;
  }
  return module;
}

Module load_module(const std::filesystem::path& path, const Tier& tier,
                   const std::string& unavailable) {
  return unavailable.empty() ? open_module(path, tier) : describe_module(path, tier, unavailable);
}

std::filesystem::path manifest_beside(std::filesystem::path module) {
  return module.replace_extension("manifest");
}

const Tier& tier_of_module(const std::filesystem::path& path) {
  const auto ask = [&] {
    const tb_module& contents = load_contents(std::filesystem::absolute(path), path);
    return fmt::format("@{}\n", or_else(contents.tier, ""));
  };
  return tier_named(ask_child(path, ask).at(0).substr(1), path.string());
}

}  // namespace tb
