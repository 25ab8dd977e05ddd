// From an arm as typed to what it means on this machine.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/experts.h"
#include "support/files.h"
#include "variants/variant.h"

namespace tb {

struct GgmlBuild;

struct ArmChoice {
  Variant variant;                          // for a ggml build, its vec_dot
  Grouping grouping = Grouping::kByExpert;  // ":by-token"
  bool repacked = false;                    // ":repacked": it shares weights with no other arm
  int slower_percent = 0;                   // ":slower-5": a planted slowdown
  std::shared_ptr<const GgmlBuild> ggml;

  // The variant's id, followed by the suffixes above.
  [[nodiscard]] std::string id() const;
};

// The format that the arm names; null for a kernel name alone.
const Format* named_format(std::string_view arm);

// Throws InputError with a suggestion. The variant may be unable to run here.
ArmChoice choose_arm(std::string_view arm, const Format& format);

// The arm of a planned run, by its id and the run's files. Compiles nothing.
ArmChoice reopen_arm(std::string_view id, const Format& format, const FilePaths& files);

}  // namespace tb
