#include "arms/variant/variant_kind.h"

#include <fmt/format.h>
#include <algorithm>
#include "arms/variant/variant_arm.h"
#include "proof/kernel_code.h"
#include "support/name_text.h"
#include "variants/guest_module.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// `own` in a module that another compiler has made of its source.
Variant recompiled_in(const fs::path& module, const Variant& own, const ArmId& id) {
  const std::vector<Variant>& variants = guest_variants(module, *own.tier);
  const auto found = std::ranges::find(variants, own.id, &Variant::id);
  if (found == variants.end())
    throw InputError(id.code().text() + ": its source no longer holds this kernel; build again");
  Variant recompiled = *found;
  recompiled.source_hash = own.source_hash;
  if (recompiled.kernel != nullptr && recompiled.kernel->pack != nullptr) {
    const std::string packer = packer_identity(recompiled);
    const bool agree = own.kernel->pack != nullptr && packer == packer_identity(own);
    if (!agree) recompiled.layout += "-" + packer;
  }
  return recompiled;
}

Variant not_recompiled(Variant own, const std::string& reason) {
  own.compiler = own.flags = own.module_path = "";
  own.kernel = nullptr;
  own.module = nullptr;
  own.unavailable = reason;
  return own;
}

}  // namespace

const VariantKind& variant_kind() {
  static const VariantKind kind;
  return kind;
}

ArmChoice VariantKind::arm_of(const ArmId& id, Variant variant) const {
  // A module's flags, and the reason why it does not load, may quote paths.
  variant.flags = utf8_text(variant.flags);
  variant.unavailable = utf8_text(variant.unavailable);
  variant.id = id.code().text();
  const tb_kernel* kernel = variant.kernel;
  ArmChoice arm{.kind = this, .format = variant.format, .variant = variant};
  arm.info = {
      .id = id,
      .variant = variant.id,
      .tier = variant.tier->name,
      .features = variant.tier->features,
      .exactness = parse_enum<Exactness>(to_string(variant.exactness), "exactness"),
      .activations = variant.activations != nullptr ? std::string(variant.activations->name) : "",
      .layout = variant.layout,
      .roof = kernel != nullptr && kernel->roof != nullptr ? kernel->roof : "",
      .tile_tokens = kernel != nullptr ? kernel->tile_tokens : 1,
      .by_token = id.has_mode(kByToken),
      .compiler = variant.compiler,
      .flags = variant.flags,
      .source_hash = variant.source_hash,
      .unavailable = variant.unavailable};
  if (kernel != nullptr && (!id.path.empty() || !id.compiler.empty()))
    arm.files[variant.id] = variant.module_path;
  return arm;
}

ArmChoice VariantKind::own_arm(ArmId id, const Variant& own, const ArmContext& context) const {
  id.format = own.format->name;
  id.kernel = own.name;
  // A kernel that only another architecture has gets no tier unless one was typed.
  if (own.id != ArmId{.format = id.format, .kernel = id.kernel}.text()) id.tier = own.tier->name;
  if (id.compiler.empty()) return arm_of(id, own);

  const std::string excuse =
      own.kernel == nullptr ? own.unavailable : excuse_for(id, *own.tier, context);
  if (!excuse.empty()) return arm_of(id, not_recompiled(own, excuse));
  const fs::path source = fs::canonical(data_dir() / "kernels") / own.kernel->source;
  try {
    const fs::path module = compile_module(source, *own.tier, compiler_of(id, context));
    try_module(module, own.tier);
    return arm_of(id, recompiled_in(module, own, id));
  } catch (const InputError& error) {
    if (!context.portable) throw;
    fmt::print(stderr, "{}\n", error.what());
    return arm_of(id,
                  not_recompiled(own, fmt::format("the compiler {} cannot build it", id.compiler)));
  }
}

std::vector<ArmChoice> VariantKind::resolve(const ArmId& id, const Format& format,
                                            const ArmContext& context) const {
  check_compiler(id, context);
  return {own_arm(id, resolve_variant(id, format), context)};
}

std::vector<ArmChoice> VariantKind::resolve_all(const ArmId& id, const ArmContext& context) const {
  check_compiler(id, context);
  std::vector<ArmChoice> arms;
  for (const Variant& own : matching_variants(id)) arms.push_back(own_arm(id, own, context));
  return arms;
}

ArmChoice VariantKind::reopen(const ArmId& id, const Format& format, const FilePaths& files) const {
  const Variant own = resolve_variant(id, format);
  return arm_of(id, id.compiler.empty() ? own : recompiled_in(module_of(id, files), own, id));
}

std::vector<Proof> VariantKind::prove(std::span<const ArmChoice> arms, uint64_t seed,
                                      const ProofOptions& options) const {
  std::vector<Variant> variants;
  for (const ArmChoice& arm : arms) {
    if (std::ranges::count(variants, arm.variant->id, &Variant::id) == 0)
      variants.push_back(*arm.variant);
  }
  if (options.on_start) options.on_start(counted(variants.size(), "variant"));
  ProofOptions own = options;
  own.on_start = nullptr;
  // A user's code meets other cases in each campaign.
  own.reuse = options.reuse &&
              std::ranges::all_of(arms, [](const ArmChoice& arm) { return arm.files.empty(); });
  return prove_all(variants, seed, own);
}

std::string VariantKind::why_unfit(const ArmChoice& arm, const Workload& workload) const {
  const int granule = arm.variant->kernel->row_granule;
  if (workload.level() != Level::kKernel || workload.kernel().rows >= granule) return {};
  return fmt::format("{} works on {} rows at a time, and only {} fit in {}", arm.id(), granule,
                     workload.kernel().rows, name_of(workload.regime));
}

std::unique_ptr<Arm> VariantKind::instantiate(const ArmChoice& arm, CellResources& resources,
                                              bool control) const {
  return make_variant_arm(
      {.variant = control ? second_copy(*arm.variant) : *arm.variant,
       .grouping = arm.info.by_token ? Grouping::kTokenByToken : Grouping::kByExpert,
       .copy = control ? 1 : 0,
       .unshared = arm.info.id.has_mode(kRepacked)},
      resources);
}

Compiler VariantKind::compiler_of(const ArmId& id, const ArmContext& context) {
  if (id.compiler.empty()) return default_compiler();
  const auto own = context.compilers.find(id.compiler);
  if (own != context.compilers.end()) return own->second;
  return find_compiler(id.compiler).value_or(Compiler{.name = id.compiler});
}

void VariantKind::check_compiler(const ArmId& id, const ArmContext& context) {
  if (id.compiler.empty() || context.portable || !compiler_of(id, context).program.empty()) return;
  throw InputError(fmt::format("{}: the compiler '{}' is not installed; {}", id.text(), id.compiler,
                               suggestion(id.compiler, installed_compilers())));
}

std::string VariantKind::excuse_for(const ArmId& id, const Tier& tier, const ArmContext& context) {
  std::string problem = compiler_problem(compiler_of(id, context), tier);
  if (!problem.empty() && !context.portable) throw InputError(id.text() + ": " + problem);
  return problem;
}

fs::path VariantKind::module_of(const ArmId& id, const FilePaths& files) {
  const auto module = files.find(id.code().text());
  if (module != files.end()) return module->second;
  throw InputError(id.code().text() + ": the run no longer says where its module is");
}

}  // namespace tb
