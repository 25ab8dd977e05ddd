// The steps by which a profile divides an arm's time.
#pragma once

#include <compare>
#include <map>
#include <string>
#include "support/enum_names.h"

namespace tb {

// The work outside the matrix products.
enum class Operation : uint8_t {
  kEmbed,
  kNorm,  // with the residual sum before it
  kRope,  // with the heads' norms and the writes to the KV cache
  kAttention,
  kRecurrence,
  kRotation,
  kRouter,  // choosing experts and grouping tokens by them
  kActivation,
  kScatter,
};
constexpr auto enum_names(Operation /*unused*/) {
  return names("embed", "norm", "rope", "attention", "recurrence", "rotation", "router",
               "activation", "scatter");
}
inline constexpr size_t kOperationCount = enum_names(Operation{}).size();

// What a matrix is for. kFeedForward is the expert block, dense or routed.
enum class Role : uint8_t { kProjection, kFeedForward, kHead };
constexpr auto enum_names(Role /*unused*/) { return names("projection", "feed_forward", "head"); }

// An Operation, or a step of the products of one format in one Role: "quantize", "prepare" and
// "multiply", or "plain" for all of it where the format has no kernel.
struct ProfileKey {
  std::string step;
  std::string format;
  std::string role;

  auto operator<=>(const ProfileKey&) const = default;
};

// Stored under keys such as "attention" and "prepare/q1_0/head".
struct StepTimes : std::map<ProfileKey, double> {
  using map::map;
};

}  // namespace tb
