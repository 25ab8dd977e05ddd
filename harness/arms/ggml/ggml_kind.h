// Arms that are a build of ggml: "ggml:DIR[@ISA]". Without an ISA it is the CPU library that the
// build itself would load here, and "all" is each of them.
#pragma once

#include "arms/kind.h"
#include "ggml/build.h"

namespace tb {

// The mode in which weights stay in plain rows.
inline constexpr std::string_view kNoRepack = "no-repack";

// The mode in which it is neither proven nor timed on routed experts.
inline constexpr std::string_view kDense = "dense";

// The mode in which it runs as `tierbench plug DIR` would run it.
inline constexpr std::string_view kPlug = "plug";

// The mode in which its engine gets no huge pages.
inline constexpr std::string_view kSmallPages = "small-pages";

const ArmKind& ggml_kind();

// Both are for an arm of this kind.
inline const SharedBuild& build_of(const ArmChoice& arm) {
  return std::any_cast<const SharedBuild&>(arm.details);
}
inline bool repacks(const ArmChoice& arm) { return !arm.info.id.has_mode(kNoRepack); }

}  // namespace tb
