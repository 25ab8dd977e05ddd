// An arm's id, and what a run knows about the arm.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "support/enum_names.h"

namespace tb {

// The fields of an arm's text, which has one of three forms:
//   [format/]kernel[@tier][+compiler][:mode]...
//   [format/]kind:path[@tier][+compiler][:mode]...
//   kind:path#[format/]kernel[@tier][+compiler][:mode]...
struct ArmId {
  std::string kind;  // empty for one of tierbench's own kernels
  std::string path;
  std::string format;
  std::string kernel;
  std::string tier;
  std::string compiler;
  std::vector<std::string> modes;  // such as "by-token"; the kind says which there are
  int slower_percent = 0;          // a planted slowdown, written as the last mode: ":slower-5"

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool has_mode(std::string_view mode) const;
  [[nodiscard]] ArmId without_mode(std::string_view mode) const;
  // Without the modes and the slowdown, which change how the code is called.
  [[nodiscard]] ArmId code() const;

  auto operator<=>(const ArmId&) const = default;
};

// The mode of an arm that shares its packed weights with no other. It runs the same code.
inline constexpr std::string_view kRepacked = "repacked";

// The format of an arm that stands for a whole build: in a model of any formats, and in its ops.
inline constexpr std::string_view kAllFormats = "all";

// `resolved`, less what this machine chose for it, so that it is the same on every machine.
ArmId as_typed(const ArmId& typed, ArmId resolved);

// From the most exact to the least.
enum class Exactness : uint8_t { kExact, kReordered, kRequantized };
constexpr auto enum_names(Exactness /*unused*/) {
  return names("exact", "reordered", "requantized");
}

struct ArmInfo {
  ArmId id;
  std::string variant;  // the key of its proof
  std::string tier;
  std::vector<std::string> features;  // that a CPU needs
  Exactness exactness = Exactness::kExact;
  std::string activations;
  std::string layout;
  std::string roof;  // its compute roof's sequence
  int tile_tokens = 1;
  bool by_token = false;
  std::string compiler;
  std::string flags;
  std::string source_hash;
  std::string unavailable;     // why it cannot run on this machine
  std::string build;           // the engine's flavour, version and CPU library, if it has its own
  std::string matrix_variant;  // the key of the proof of what it runs from `gemm` up, if another
  // It brings an engine, with code for every op and format. Any other arm is one kernel in ours.
  bool own_engine = false;

  [[nodiscard]] bool is_whole_build() const { return id.format == kAllFormats; }
};

}  // namespace tb
