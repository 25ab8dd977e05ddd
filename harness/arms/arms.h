// What the rest of the harness does with arms of any kind.
#pragma once

#include "arms/kind.h"

namespace tb {

// Adds the path that the arm names, if it does, to those that ids must tell apart.
void note_path(const ArmId& id, ArmContext& context);

// Adds the formats that only the arm's engine knows to the catalogue. The first engine that knows
// a format gives it its oracle, so baselines go first.
void add_formats_of(const ArmId& id, const ArmContext& context);

// The same for the value of --oracle, which may be empty.
void open_oracle(const std::string& typed);
inline constexpr const char* kOracleHelp =
    "A build whose decoders serve for the types that tierbench lacks";

// Where only one arm will do. Throws InputError.
ArmChoice choose_arm(const ArmId& id, const Format& format, const ArmContext& context = {});

// In the order of the arms.
std::vector<Proof> prove_arms(std::span<const ArmChoice> arms, uint64_t seed,
                              const ProofOptions& options);

// With its planted slowdown, if it has one. A kernel runs in `engine`, if there is one. Throws if
// the arm cannot run here.
std::unique_ptr<Arm> make_arm(const ArmChoice& arm, CellResources& resources, bool control = false,
                              const std::optional<ArmChoice>& engine = {});

}  // namespace tb
