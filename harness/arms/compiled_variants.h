// The variants of arms that are compiled on demand: "file:k.cpp" and "q8_0/dot+clang". A variant
// that can run has its module in `module_path`. All throw InputError.
#pragma once

#include <filesystem>
#include <vector>

#include "arms/arm_context.h"
#include "arms/arm_text.h"
#include "variants/variant.h"

namespace tb {

// The kernels of the file that the arm names; at least one. If the file cannot be built for this
// machine, or does not survive loading, one variant without a format stands for them and says why.
std::vector<Variant> file_variants(const ArmText& arm, const ArmContext& context);

// `own` again, from the arm's compiler.
Variant recompiled_variant(const Variant& own, const ArmText& arm, const ArmContext& context);

// Throws if the arm's compiler is bad input whatever it is asked to build.
void check_compiler(const ArmText& arm, const ArmContext& context);

// A variant from either function above, by its id and its module. Compiles nothing.
Variant reopen_variant(const ArmText& id, const Format& format,
                       const std::filesystem::path& module);

}  // namespace tb
