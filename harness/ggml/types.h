// The types that a build knows, as formats of the catalogue.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/catalogue.h"
#include "ggml/shim/interface.h"
#include "support/json.h"

namespace tb {

// How a build multiplies by weights of one format.
struct GgmlType {
  std::string activations;  // the name of the type that it turns them into
  std::string layout;       // the path that its weights take if they may be repacked

  [[nodiscard]] bool repacked() const { return layout != "plain"; }
  // Whether the layout rounds weights and activations again, with one scale for a whole row.
  [[nodiscard]] bool has_row_scales(const Format& format, bool repack) const;
};

using GgmlTypes = std::map<const Format*, GgmlType>;

// It runs the build's code, so it is for a child process.
Json list_types(shim::Library& library);

// Adds those of a list to the catalogue, and returns the ones that weights can have. The shim
// `module` gives a format the decoder and the samples that it still lacks; `hash` is its build's.
GgmlTypes add_types(const ParsedJson& list, const std::filesystem::path& module,
                    const std::string& hash);

}  // namespace tb
