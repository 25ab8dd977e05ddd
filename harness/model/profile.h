// Where a forward pass spends its wall time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "formats/catalogue.h"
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

// Seconds in the products of one weight format in one role.
struct ProductTime {
  const Format* format = nullptr;
  Role role = Role::kProjection;
  bool plain_code = false;
  double quantize = 0;
  double prepare = 0;
  double multiply = 0;

  [[nodiscard]] double total() const { return quantize + prepare + multiply; }
};

struct Profile {
  std::array<double, kOperationCount> operations{};
  std::vector<ProductTime> products;

  double& operator[](Operation operation) { return operations[static_cast<size_t>(operation)]; }

  // Adds to the entry with the same format, role and kind of code.
  void add(const ProductTime& time);
  void clear();

  [[nodiscard]] double total() const;
};

}  // namespace tb
