// The parts of a stored arm's id: "q8_0/r4@avx2+clang-19:slower-5".
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tb {

// Without ":repacked", which changes where the weights lie and not the code.
std::string without_repacking(std::string id);

// Without "+clang-19".
std::string without_compiler(std::string id);

// Whether one is the other, or a repacked or slowed copy of it. Such a pair tests the harness.
bool is_same_arm(const std::string& first, const std::string& second);

// As typed: "r4", "q8_0/r4", "r4@avx2", the whole id, or "ggml" for every ggml build.
bool names_kernel(std::string_view typed, std::string_view id);

// "a, b, c and 4 more".
std::string first_few(std::span<const std::string> ids);

// "r4".
std::string_view kernel_of(std::string_view id);

}  // namespace tb
