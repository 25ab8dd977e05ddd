#include "arms/compiled_variants.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "variants/guest_module.h"
#include "variants/kernel_code.h"
#include "variants/module.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// Its program is empty if it is not installed.
Compiler compiler_of(const ArmText& arm, const ArmContext& context) {
  if (arm.compiler.empty()) return default_compiler();
  const auto own = context.compilers.find(arm.compiler);
  if (own != context.compilers.end()) return own->second;
  return find_compiler(arm.compiler).value_or(Compiler{.name = arm.compiler});
}

// Why a portable arm cannot be built; empty if it can.
std::string excuse_for(const ArmText& arm, const Tier& tier, const ArmContext& context) {
  std::string problem = compiler_problem(compiler_of(arm, context), tier);
  if (!problem.empty() && !context.portable) throw InputError(arm.text() + ": " + problem);
  return problem;
}

std::string full_kernel_name(const Variant& variant) {
  return fmt::format("{}/{}", variant.format->name, variant.name);
}

// `shown` has the path that the run knows the file by.
std::vector<Variant> kernels_of_file(ArmText shown, const fs::path& module, const Tier& tier) {
  std::vector<Variant> variants = guest_variants(module, tier);
  for (Variant& variant : variants) {
    shown.kernel = variants.size() > 1 ? full_kernel_name(variant) : "";
    shown.tier = variant.tier->name;
    variant.id = shown.variant_text();
    // Arms share weights by their layout's name. Two drafts, tiers, compilers or kernels of a file
    // may pack differently under one.
    if (variant.kernel != nullptr && variant.kernel->pack != nullptr)
      variant.layout += "-" + packer_identity(variant);
  }
  return variants;
}

std::vector<Variant> kernels_named(const ArmText& arm, std::vector<Variant> variants) {
  if (variants.empty()) {
    throw InputError(arm.path +
                     ": registers no kernel; add a line such as TB_VEC_DOT(q8_0, my_vec_dot)");
  }
  if (arm.kernel.empty()) return variants;
  std::vector<std::string> known(variants.size());
  std::ranges::transform(variants, known.begin(), &Variant::name);
  std::erase_if(variants, [&](const Variant& variant) {
    return arm.kernel != variant.name && arm.kernel != full_kernel_name(variant);
  });
  if (variants.empty()) {
    throw InputError(fmt::format("{}: no kernel is named '{}'; {}", arm.path, arm.kernel,
                                 suggestion(arm.kernel, known)));
  }
  return variants;
}

Variant stand_in(ArmText shown, const Tier* tier, const std::string& reason) {
  if (tier != nullptr) shown.tier = tier->name;
  return {.id = shown.variant_text(),
          .tier = tier != nullptr ? tier : find_tier("scalar"),
          .layout = "plain",
          .unavailable = reason};
}

std::vector<Variant> load_file(const ArmText& arm, const ArmText& shown, const fs::path& module,
                               const Tier* tier) {
  std::vector<Variant> variants;
  try {
    variants = kernels_of_file(shown, module, try_module(module, tier));
  } catch (const LoadFailure& failure) {
    // Code for a tier that this CPU lacks is not wrong for crashing here.
    const std::string unusable = tier != nullptr ? unusable_reason(*tier) : "";
    Variant variant = stand_in(shown, tier, unusable.empty() ? failure.reason : unusable);
    if (unusable.empty()) variant.load_failure = failure.kind;
    return {variant};
  } catch (const InputError& error) {
    throw InputError(replaced(error.what(), module.string(), arm.path));
  }
  return kernels_named(arm, std::move(variants));
}

Variant twin_in(const fs::path& module, const Variant& own, const std::string& id) {
  const std::vector<Variant>& variants = guest_variants(module, *own.tier);
  const auto found = std::ranges::find(variants, own.id, &Variant::id);
  if (found == variants.end())
    throw InputError(fmt::format("{}: its source no longer holds this kernel; build again", id));
  Variant twin = *found;
  twin.id = id;
  twin.source_hash = own.source_hash;
  if (twin.kernel != nullptr && twin.kernel->pack != nullptr) {
    const std::string packer = packer_identity(twin);
    const bool agree = own.kernel->pack != nullptr && packer == packer_identity(own);
    if (!agree) twin.layout += "-" + packer;
  }
  return twin;
}

Variant unbuilt_twin(Variant own, const std::string& id, const std::string& reason) {
  own.id = id;
  own.compiler = own.flags = own.module_path = "";
  own.kernel = nullptr;
  own.module = nullptr;
  own.unavailable = reason;
  return own;
}

}  // namespace

std::vector<Variant> file_variants(const ArmText& arm, const ArmContext& context) {
  const fs::path path = context.locate(arm.path);
  if (!fs::is_regular_file(path))
    throw InputError((context.folder / arm.path).string() + ": no such file");
  ArmText shown = arm;
  shown.path = short_name(path, context.paths);
  const Tier* tier = arm.tier.empty() ? nullptr : &tier_named(arm.tier, arm.text());

  if (path.extension() == ".so") {
    if (!arm.compiler.empty())
      throw InputError(arm.text() + ": a prebuilt module has been compiled already");
    return load_file(arm, shown, adopt_module(path), tier);
  }
  check_compiler(arm, context);
  if (tier == nullptr) tier = find_tier(best_module().tier);
  const bool foreign = tier->architecture != host_cpu().architecture;
  const std::string excuse = foreign ? unusable_reason(*tier) : excuse_for(arm, *tier, context);
  if (!excuse.empty()) return {stand_in(shown, tier, excuse)};
  return load_file(arm, shown, compile_module(path, *tier, compiler_of(arm, context)), tier);
}

Variant recompiled_variant(const Variant& own, const ArmText& arm, const ArmContext& context) {
  const std::string id = own.id + "+" + arm.compiler;
  const std::string excuse =
      own.kernel == nullptr ? own.unavailable : excuse_for(arm, *own.tier, context);
  if (own.kernel == nullptr || !excuse.empty()) return unbuilt_twin(own, id, excuse);
  const fs::path source = fs::canonical(data_dir() / "kernels") / own.kernel->source;
  try {
    const fs::path module = compile_module(source, *own.tier, compiler_of(arm, context));
    try_module(module, own.tier);
    return twin_in(module, own, id);
  } catch (const InputError& error) {
    if (!context.portable) throw;
    fmt::print(stderr, "{}\n", error.what());
    return unbuilt_twin(own, id, fmt::format("the compiler {} cannot build it", arm.compiler));
  }
}

void check_compiler(const ArmText& arm, const ArmContext& context) {
  if (arm.compiler.empty() || context.portable || !compiler_of(arm, context).program.empty())
    return;
  throw InputError(fmt::format("{}: the compiler '{}' is not installed; {}", arm.text(),
                               arm.compiler, suggestion(arm.compiler, installed_compilers())));
}

Variant reopen_variant(const ArmText& id, const Format& format, const fs::path& module) {
  if (id.kind == ArmText::Kind::kFile)
    return kernels_named(id, kernels_of_file(id, module, tier_named(id.tier, id.text()))).front();
  return twin_in(module, resolve_variant(id.kernel + "@" + id.tier, format), id.variant_text());
}

}  // namespace tb
