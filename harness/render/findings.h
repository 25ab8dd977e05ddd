// Findings and recommendations, for a terminal and as JSON.
#pragma once

#include <span>
#include <string>

#include "judge/findings/findings.h"
#include "judge/findings/recommend.h"

namespace tb {

inline constexpr size_t kScreenLines = 40;

// Unless `everything` is asked for, it is cut down to kScreenLines.
std::string findings_text(const Findings& findings, const Archive& archive, bool everything);
std::string findings_json(const Findings& findings, const Archive& archive);

// Advice `from_archive` names the run of each figure; that of a race has only one.
std::string recommendations_text(std::span<const Recommendation> results, const Archive& archive,
                                 bool from_archive);
std::string recommendations_json(std::span<const Recommendation> results, const Archive& archive);

}  // namespace tb
