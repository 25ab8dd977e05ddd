#include "proof/kernel_code.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include "proof/instruction.h"
#include "proof/reachable_code.h"
#include "support/text.h"

namespace tb {
namespace {

// 0 for a null function.
template <class Function>
uint64_t address_in_file(Function* function) {
  Dl_info library{};
  link_map* map = nullptr;
  if (function == nullptr || dladdr1(reinterpret_cast<void*>(function), &library,
                                     reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) {
    return 0;
  }
  return reinterpret_cast<uintptr_t>(function) - map->l_addr;
}

template <class... Functions>
ReachableCode code_of(const ModuleFile& file, Functions*... functions) {
  return reachable_code(file, {address_in_file(functions)...});
}

std::string foreign_instruction_in(const ReachableCode& code, const char* where, const Tier& tier) {
  std::string highest = "base";
  for (const auto& [feature, use] : code.features) {
    if (!implies_feature(tier.features, feature) && feature_rank(feature) > feature_rank(highest))
      highest = feature;
  }
  if (highest == "base") return {};
  const auto& [mnemonic, address] = code.features.at(highest);
  return fmt::format(
      "{} can execute {} (at {:#x} in its module), which needs {}, a feature outside the tier {}",
      where, mnemonic.empty() ? "an instruction" : mnemonic, address, highest, tier.name);
}

}  // namespace

std::optional<KernelCode> examine_code(const Variant& variant) {
  if (variant.module_path.empty()) return std::nullopt;
  const ModuleFile file(variant.module_path);
  const tb_kernel& kernel = *variant.kernel;
  KernelCode code;
  const auto examine = [&](const char* name, auto* function) {
    ReachableCode reached = code_of(file, function);
    if (code.foreign_instruction.empty())
      code.foreign_instruction = foreign_instruction_in(reached, name, *variant.tier);
    return reached;
  };
  const ReachableCode multiply = examine("multiply", kernel.multiply);
  if (multiply.features.empty()) return std::nullopt;
  const ReachableCode prepare = examine("prepare", kernel.prepare);
  const ReachableCode pack = examine("pack", kernel.pack);
  code.fingerprints = {
      .multiply = hash_of(fmt::format(
          "{} {} {} {} {} {} {}", multiply.fingerprint,
          examine("scratch_bytes", kernel.scratch_bytes).fingerprint, kernel.weight_format,
          kernel.activation_format, kernel.row_granule, kernel.token_granule, kernel.tile_tokens)),
      .prepare = hash_of(prepare.fingerprint +
                         examine("prepared_bytes", kernel.prepared_bytes).fingerprint),
      .pack = hash_of(pack.fingerprint + examine("packed_bytes", kernel.packed_bytes).fingerprint)};
  code.has_state = multiply.has_state || prepare.has_state;
  return code;
}

std::string packer_identity(const Variant& variant) {
  const tb_kernel& kernel = *variant.kernel;
  const ReachableCode code =
      code_of(ModuleFile(variant.module_path), kernel.pack, kernel.packed_bytes);
  if (!code.features.empty() && !code.has_state) return code.fingerprint;
  // It may depend on its module's variables, or set them for `multiply`.
  return hash_of(fmt::format("{} {} {}", variant.module_path, address_in_file(kernel.pack),
                             address_in_file(kernel.packed_bytes)));
}

}  // namespace tb
