// Where a forward pass spends its wall time.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "formats/catalogue.h"
#include "records/profile.h"

namespace tb {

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
  void add(const ProductTime& time) {
    for (ProductTime& entry : products) {
      if (entry.format != time.format || entry.role != time.role ||
          entry.plain_code != time.plain_code)
        continue;
      entry.quantize += time.quantize;
      entry.prepare += time.prepare;
      entry.multiply += time.multiply;
      return;
    }
    products.push_back(time);
  }

  void clear() {
    operations = {};
    products.clear();
  }
};

}  // namespace tb
