// Writing and compiling the modules whose kernels pass calls on to code in another language.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/catalogue.h"
#include "variants/tiers.h"

namespace tb {

struct ForeignModule {
  std::string name;      // begins its file's name
  std::string source;    // C++ that defines `tierbench_foreign` and registers the kernels
  std::string compiler;  // of the code behind it, as a run records it
  std::vector<std::string> flags;
  std::string hash;  // of that code's file
};

// It lies in the cache. Throws InputError.
std::filesystem::path compile_foreign_module(const ForeignModule& module, const Tier& tier);

// A C++ string literal with these bytes.
std::string literal(std::string_view text);

// Compilers of other languages take these for granted beside a tier's vectors.
std::vector<std::string> scalar_extensions();

// Throws InputError unless there is a reference for such weights.
const Format& judged_format(const std::string& name, const std::string& file);

// False for a module, and for a library that does not load.
bool is_plain_library(const std::filesystem::path& library);

// The summary of such a kernel as follows.
inline constexpr std::string_view kWrappedVecDot = "a plain library's vec_dot";

// A module with one kernel: the library's function with the signature of ggml's vec_dot. Unless it
// is `capped`, it may execute any instruction. Throws InputError.
std::filesystem::path wrap_vec_dot(const std::filesystem::path& library, const Format& format,
                                   const std::string& symbol, const Tier& tier, bool capped);

}  // namespace tb
