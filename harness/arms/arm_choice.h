// From an arm as typed to what it means on this machine.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "arms/arm_context.h"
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
  bool ggml_repacks = true;     // ":no-repack"
  FilePaths files;              // that `reopen_arm` will need
  bool format_unknown = false;  // a file that could not be asked takes whichever it is offered

  // The variant's id, followed by the suffixes above.
  [[nodiscard]] std::string id() const;

  [[nodiscard]] bool runnable() const {
    return ggml != nullptr ? variant.unavailable.empty() : variant.kernel != nullptr;
  }
};

// The format that the arm names; null for a kernel name alone, or a file of several formats.
const Format* named_format(std::string_view arm, const ArmContext& context = {});

// All that the arm means for the format, such as each kernel of a file; at least one. Throws
// InputError with a suggestion. A variant may be unable to run here.
std::vector<ArmChoice> choose_arms(std::string_view arm, const Format& format,
                                   const ArmContext& context = {});

// The same where only one will do.
ArmChoice choose_arm(std::string_view arm, const Format& format, const ArmContext& context = {});

// The arm of a planned run, by its id and the run's files. Compiles nothing.
ArmChoice reopen_arm(std::string_view id, const Format& format, const FilePaths& files);

// Every variant that the arm could mean, for proving: a missing format stands for all of them, and
// so does the missing tier of one of our own kernels.
std::vector<Variant> variants_of_arm(std::string_view arm, const ArmContext& context);

bool is_ggml_arm(std::string_view arm);

// Adds the path that the arm names, if it does, to those that ids must tell apart.
void note_path(std::string_view arm, ArmContext& context);

// The arm as a run's command records it: an absolute path is cut down to its short name.
std::string recorded_arm(std::string_view arm, const ArmContext& context);

}  // namespace tb
