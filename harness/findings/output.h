// Findings and recommendations, for a terminal and as JSON.
#pragma once

#include <span>
#include <string>

#include "findings/findings.h"
#include "findings/recommend.h"

namespace tb {

std::string findings_text(const Findings& findings, const Archive& archive);
std::string findings_json(const Findings& findings, const Archive& archive);

std::string recommendations_text(std::span<const Recommendation> results, const Archive& archive);
std::string recommendations_json(std::span<const Recommendation> results, const Archive& archive);

}  // namespace tb
