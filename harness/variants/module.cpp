#include "variants/module.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include "machine/float_control.h"
#include "support/files.h"
#include "support/json_fields.h"
#include "variants/foreign_code.h"

namespace tb {
namespace {

constexpr double kDescribeSeconds = 20;

const char* or_else(const char* text, const char* fallback) {
  return text != nullptr ? text : fallback;
}

// `file` is what the loader is given: `path`, or a copy of it. Without a tier, any will do.
Module open_file(const std::string& file, const std::string& path, const Tier* tier) {
  void* library = open_library(file.c_str());
  if (library == nullptr) throw InputError(dlerror());
  const auto entry =
      reinterpret_cast<decltype(&tierbench_module)>(dlsym(library, "tierbench_module"));
  Module module{.tier = tier, .contents = entry != nullptr ? entry() : nullptr};
  if (module.contents == nullptr) throw InputError(path + ": not a module: no tierbench_module");
  if (module.contents->interface_version != TB_INTERFACE_VERSION) {
    throw InputError(fmt::format("{}: built for interface version {}, not {}; build it again", path,
                                 module.contents->interface_version, TB_INTERFACE_VERSION));
  }
  const char* built_for = or_else(module.contents->tier, "no tier");
  if (tier == nullptr) module.tier = &tier_named(built_for, path);
  if (module.tier->name != built_for) {
    throw InputError(fmt::format("{}: built for {}, not {}", path, built_for, module.tier->name));
  }
  if (void* foreign = dlsym(library, "tierbench_foreign"))
    note_foreign_code(*module.contents, *static_cast<ForeignCode*>(foreign));
  auto manifest = read_entries(manifest_beside(path));
  for (size_t i = 0; i < module.contents->kernel_count; ++i) {
    const tb_kernel& kernel = *module.contents->kernels[i];
    const char* source = or_else(kernel.source, "an unnamed file");
    if (const std::string problem = descriptor_problem(kernel); !problem.empty()) {
      throw InputError(fmt::format("{}: kernel '{}' of {}: {}", path, or_else(kernel.name, ""),
                                   source, problem));
    }
    module.variants.push_back({
        .id = fmt::format("{}/{}@{}", kernel.weight_format, kernel.name, built_for),
        .name = kernel.name,
        .summary = or_else(kernel.summary, ""),
        .format = find_format(kernel.weight_format),
        .activations = find_format(kernel.activation_format),
        .tier = module.tier,
        .exactness = kernel.exactness,
        .layout = or_else(kernel.layout, "plain"),
        .compiler = std::string(trim(or_else(module.contents->compiler, ""))),
        .flags = manifest["flags"],
        .source_hash = manifest[manifest.contains("hash") ? "hash" : source],
        .kernel = &kernel,
        .priority = kernel.priority,
        .module = module.contents,
        .source = manifest.contains(source) && !manifest.contains("hash")
                      ? std::filesystem::weakly_canonical(data_dir() / "kernels" / source)
                      : "",
        .module_path = path,
    });
  }
  std::ranges::sort(module.variants, {}, &Variant::id);
  const auto twice = std::ranges::adjacent_find(module.variants, {}, &Variant::id);
  if (twice != module.variants.end()) {
    throw InputError(fmt::format("{}: {} is registered twice", path, twice->id));
  }
  return module;
}

// The fields of a variant that a child can send as they are.
#define TB_DESCRIBED_FIELDS \
  id, name, summary, exactness, layout, compiler, flags, source_hash, priority, source

std::string description_of(const Module& module) {
  Json variants = Json::array();
  for (const Variant& value : module.variants) {
    Json& json = variants.emplace_back(
        Json{{"format", value.format->name}, {"activations", value.activations->name}});
    TB_EACH(TB_PUT, TB_DESCRIBED_FIELDS)
  }
  return Json{{"tier", module.tier->name}, {"variants", variants}}.dump(
      -1, ' ', false, Json::error_handler_t::replace);
}

// The child answers in one line: the description, or a tab and the message of an InputError.
Module describe_module(const std::filesystem::path& path, const Tier* tier,
                       const std::string& unavailable) {
  Child child = Child::watch("open " + path.string(), [&](const Child::Send& send) {
    try {
      send(description_of(open_file(std::filesystem::absolute(path), path, tier)));
    } catch (const InputError& error) {
      send(std::string("\t") + error.what());
    }
  });
  const std::optional<std::string> line = child.read_line(kDescribeSeconds);
  if (!line) throw LoadFailure(path, child.wait());
  if (line->starts_with('\t')) throw InputError(line->substr(1));
  const ParsedJson answer = ParsedJson::parse(*line);
  Module module{.tier = tier != nullptr ? tier : find_tier(answer["tier"].get<std::string>())};
  for (const ParsedJson& json : answer["variants"]) {
    Variant value{.format = find_format(json["format"].get<std::string>()),
                  .activations = find_format(json["activations"].get<std::string>()),
                  .tier = module.tier,
                  .unavailable = unavailable,
                  .module_path = path};
    TB_EACH(TB_GET, TB_DESCRIBED_FIELDS)
    module.variants.push_back(value);
  }
  return module;
}

}  // namespace

Module open_module(const std::filesystem::path& path, const Tier& tier) {
  return open_file(std::filesystem::absolute(path), path, &tier);
}

Module open_module_copy(const std::filesystem::path& path, const Tier& tier) {
  // It is never closed. The loader knows a library by its name, so that number must not be reused.
  const int copy = memfd_create(path.filename().c_str(), MFD_CLOEXEC);
  if (copy < 0) throw_system_error("cannot copy " + path.string());
  write_all(copy, read_file(path), "a copy of " + path.string());
  return open_file(fmt::format("/proc/self/fd/{}", copy), path, &tier);
}

Module load_module(const std::filesystem::path& path, const Tier& tier,
                   const std::string& unavailable) {
  return unavailable.empty() ? open_module(path, tier) : describe_module(path, &tier, unavailable);
}

const Tier& try_module(const std::filesystem::path& path, const Tier* tier) {
  // Remembered, so that a module that hangs is waited for once.
  static std::map<std::filesystem::path, LoadFailure> failures;
  if (failures.contains(path)) throw LoadFailure(failures.at(path));
  try {
    return *describe_module(path, tier, "").tier;
  } catch (const LoadFailure& failure) {
    failures.emplace(path, failure);
    throw;
  }
}

}  // namespace tb
