// Arms of the form ggml:DIR[@ISA].
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "arms/arm_choice.h"
#include "variants/proof.h"

namespace tb {

// What follows "ggml:".
struct GgmlArmText {
  std::filesystem::path folder;
  std::string isa;  // empty: the one that the build would load here
};

// A folder's name may hold an @ too, so the file system decides. `base` is where relative paths
// start.
GgmlArmText parse_ggml_arm(std::string_view text, const std::filesystem::path& base);

// The names of the build's CPU libraries; none if it has a single one.
std::vector<std::string> ggml_isas(const std::filesystem::path& folder);

// Adds the build to `files` under a name that holds no path. Throws InputError.
ArmChoice choose_ggml_arm(const GgmlArmText& arm, const Format& format, FilePaths& files);

// By the id's part after the format: "ggml:base@haswell".
ArmChoice reopen_ggml_arm(std::string_view name, const Format& format, const FilePaths& files);

// The key of the proof of its graphs.
std::string matrix_proof_id(const ArmChoice& arm);

// That of its vec_dot, and that of its graphs.
std::vector<Proof> prove_ggml_arm(const ArmChoice& arm, uint64_t seed);

}  // namespace tb
