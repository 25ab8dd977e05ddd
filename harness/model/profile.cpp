#include "model/profile.h"

#include <numeric>

namespace tb {

void Profile::add(const ProductTime& time) {
  for (ProductTime& entry : products) {
    if (entry.format == time.format && entry.role == time.role &&
        entry.plain_code == time.plain_code) {
      entry.quantize += time.quantize;
      entry.prepare += time.prepare;
      entry.multiply += time.multiply;
      return;
    }
  }
  products.push_back(time);
}

void Profile::clear() {
  operations = {};
  products.clear();
}

double Profile::total() const {
  double sum = std::accumulate(operations.begin(), operations.end(), 0.0);
  for (const ProductTime& entry : products) sum += entry.total();
  return sum;
}

}  // namespace tb
