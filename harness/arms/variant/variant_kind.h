// Arms that are one of tierbench's own kernels: "q8_0/r4@avx2", or compiled anew, "q8_0/r4+clang".
#pragma once

#include "arms/kind.h"

namespace tb {

inline constexpr std::string_view kByToken = "by-token";

class VariantKind : public ArmKind {
 public:
  std::string name() const override { return {}; }
  size_t path_length(std::string_view /*rest*/) const override { return 0; }
  std::vector<std::string> modes() const override {
    return {std::string(kByToken), std::string(kRepacked)};
  }

  std::vector<ArmChoice> resolve(const ArmId& id, const Format& format,
                                 const ArmContext& context) const override;
  // A missing tier too stands for all of them.
  std::vector<ArmChoice> resolve_all(const ArmId& id, const ArmContext& context) const override;
  ArmChoice reopen(const ArmId& id, const Format& format, const FilePaths& files) const override;
  std::vector<Proof> prove(std::span<const ArmChoice> arms, uint64_t seed,
                           const ProofOptions& options) const override;
  std::string why_unfit(const ArmChoice& arm, const Workload& workload) const override;
  std::unique_ptr<Arm> instantiate(const ArmChoice& arm, CellResources& resources,
                                   bool control) const override;

  // The variant under that id. One that was compiled for the id has its module among the files.
  [[nodiscard]] ArmChoice arm_of(const ArmId& id, Variant variant) const;
  // One of this build's variants, as it is.
  [[nodiscard]] ArmChoice arm_of(const Variant& own) const { return own_arm({}, own, {}); }

 protected:
  // Its program is empty if it is not installed.
  static Compiler compiler_of(const ArmId& id, const ArmContext& context);
  // Throws if the id's compiler is bad input whatever it is asked to build.
  static void check_compiler(const ArmId& id, const ArmContext& context);
  // Why a scenario's arm cannot be built here; empty if it can. For any other arm, that throws.
  static std::string excuse_for(const ArmId& id, const Tier& tier, const ArmContext& context);
  static std::filesystem::path module_of(const ArmId& id, const FilePaths& files);

 private:
  [[nodiscard]] ArmChoice own_arm(ArmId id, const Variant& own, const ArmContext& context) const;
};

const VariantKind& variant_kind();

}  // namespace tb
