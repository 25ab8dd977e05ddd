// What the quality check of a claim evaluates.
#pragma once

#include "scenario/arm_pairs.h"

namespace tb {

// A run knows files by name alone, so that it holds no path. Returns that name.
std::string enlist_file(const std::filesystem::path& path, FilePaths& files);

// As the scenario has it. Its files are enlisted in the request's.
QualitySetting quality_setting(const Scenario& scenario, const ClaimSpec& claim, Request& request);

// With a file of text in place of the setting's own, tokenized by an engine of the pair.
QualitySetting with_text(QualitySetting quality, const std::filesystem::path& text,
                         const ClaimSpec& claim, const ResolvedPair& pair, Request& request);

}  // namespace tb
