// A kernel compiled for a tier.
#pragma once

#include <tierbench/kernel.h>

#include <algorithm>
#include <string>
#include <vector>

#include "formats/catalogue.h"
#include "records/arm.h"
#include "records/proof.h"
#include "variants/tiers.h"

namespace tb {

// Modules stay loaded for the life of the process, so `kernel` stays valid.
struct Variant {
  std::string id;    // "q8_0/r4@avx2"
  std::string name;  // "r4"
  std::string summary;
  const Format* format = nullptr;
  const Format* activations = nullptr;
  const Tier* tier = nullptr;
  tb_exactness exactness = TB_EXACT;
  std::string layout;       // "plain" without a packer
  std::string compiler;     // with its version
  std::string flags;        // all that affect the code
  std::string source_hash;  // of the kernel's file and the project's headers that it includes

  const tb_kernel* kernel = nullptr;  // null if it cannot run here
  std::string unavailable;            // why not
  bool emulated = false;              // fit for parity only

  int priority = 0;                       // the descriptor's
  const tb_module* module = nullptr;      // null where `kernel` is
  std::string source;                     // its file, if it has one here; never stored in a run
  std::string module_path;                // never stored in a run
  Failure load_failure = Failure::kNone;  // its module crashed or hung, as `unavailable` tells
};

// The attention kernel, compiled for a tier.
struct AttentionVariant {
  const Tier* tier = nullptr;
  const tb_module* module = nullptr;  // whose model ops hold it
  std::string module_path;            // empty if it is emulated

  [[nodiscard]] std::string id() const { return "attention@" + tier->name; }
};

inline std::string to_string(tb_exactness exactness) {
  return name_of(static_cast<Exactness>(exactness));
}

// The first of each module, among those that can run.
inline std::vector<Variant> one_per_module(const std::vector<Variant>& variants) {
  std::vector<Variant> firsts;
  for (const Variant& variant : variants) {
    const bool seen = std::ranges::count(firsts, variant.module, &Variant::module) > 0;
    if (variant.module != nullptr && !seen) firsts.push_back(variant);
  }
  return firsts;
}

}  // namespace tb
