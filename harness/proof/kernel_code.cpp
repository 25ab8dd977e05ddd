#include "proof/kernel_code.h"

#include <fmt/format.h>

#include "proof/parity_call.h"
#include "proof/reachable_code.h"
#include "proof/stepping.h"
#include "support/hash.h"
#include "variants/foreign_code.h"

namespace tb {
namespace {

uint64_t entry_of(auto* function) { return address_in_file(reinterpret_cast<void*>(function)); }

}  // namespace

void require_tier(std::span<const Instruction> code, const std::string& subject, const Tier& tier) {
  const Instruction* highest = nullptr;
  for (const Instruction& each : code) {
    if (implies_feature(tier.features, each.feature)) continue;
    if (highest == nullptr || feature_rank(each.feature) > feature_rank(highest->feature))
      highest = &each;
  }
  if (highest == nullptr) return;
  throw ProofFailure(
      Failure::kForeignInstruction,
      fmt::format("{} {} (at {:#x} in its module), which needs {}, a feature outside the tier {}",
                  subject, highest->mnemonic.empty() ? "an instruction" : highest->mnemonic,
                  highest->address, highest->feature, tier.name));
}

bool examine_code(const Variant& variant, Proof& proof) {
  if (variant.module_path.empty() || foreign_code_of(*variant.kernel) != nullptr) return true;
  const ModuleFile file = read_module_file(variant.module_path);
  const tb_kernel& kernel = *variant.kernel;
  const auto examine = [&](const std::string& routine, auto* function) {
    ReachableCode reached = reachable_code(file, {entry_of(function)});
    require_tier(reached.by_feature, routine + " can execute", *variant.tier);
    return reached;
  };
  const ReachableCode multiply = examine("multiply", kernel.multiply);
  if (multiply.by_feature.empty()) return true;
  const ReachableCode prepare = examine("prepare", kernel.prepare);
  const ReachableCode pack = examine("pack", kernel.pack);
  proof.code = CodeFingerprints{
      .multiply = hash_of(fmt::format(
          "{} {} {} {} {} {} {}", multiply.fingerprint,
          examine("scratch_bytes", kernel.scratch_bytes).fingerprint, kernel.weight_format,
          kernel.activation_format, kernel.row_granule, kernel.token_granule, kernel.tile_tokens)),
      .prepare = hash_of(prepare.fingerprint +
                         examine("prepared_bytes", kernel.prepared_bytes).fingerprint),
      .pack = hash_of(pack.fingerprint + examine("packed_bytes", kernel.packed_bytes).fingerprint)};
  return multiply.has_state || prepare.has_state;
}

std::string packer_identity(const Variant& variant) {
  const std::vector entries = {entry_of(variant.kernel->pack),
                               entry_of(variant.kernel->packed_bytes)};
  const ReachableCode code = reachable_code(read_module_file(variant.module_path), entries);
  if (!code.by_feature.empty() && !code.has_state && foreign_code_of(*variant.kernel) == nullptr)
    return code.fingerprint;
  // A packer that uses its module's variables equals only itself: `multiply` may read them too.
  return hash_of(fmt::format("{} {} {}", variant.module_path, entries[0], entries[1]));
}

}  // namespace tb
