#include "machine_code/case_file.h"

#include <fstream>
#include <stdexcept>

namespace tb::test {
namespace {

// Passes each piece of memory to `copy`, which writes it or fills it.
template <class Copy, class Item>
void transfer(const Copy& copy, std::vector<Item>& items) {
  size_t count = items.size();
  copy(&count, sizeof count);
  items.resize(count);
  if constexpr (std::is_trivially_copyable_v<Item>) {
    copy(items.data(), count * sizeof(Item));
  } else {
    for (Item& item : items) transfer(copy, item);
  }
}

template <class Copy>
void transfer(const Copy& copy, CaseData& data) {
  auto& [operands, expected] = data;
  copy(&operands.k, sizeof operands.k);
  for (RowList* list : {&operands.weights, &operands.tokens}) {
    transfer(copy, list->distinct);
    transfer(copy, list->order);
  }
  transfer(copy, expected);
}

}  // namespace

void write_case(CaseData data) {
  static std::ofstream file("cases", std::ios::binary);
  transfer([](void* from, std::streamsize bytes) { file.write(static_cast<char*>(from), bytes); },
           data);
  if (!file.flush()) throw std::runtime_error("cannot write the cases");
}

CaseData read_case(const ParityCase& shape) {
  static std::ifstream file("cases", std::ios::binary);
  CaseData data;
  transfer([](void* to, std::streamsize bytes) { file.read(static_cast<char*>(to), bytes); }, data);
  const Operands& operands = data.first;
  if (!file || operands.k != shape.k || operands.weights.size() != shape.rows ||
      operands.tokens.size() != shape.tokens) {
    throw std::runtime_error("the recorded cases lack " + shape.describe());
  }
  return data;
}

}  // namespace tb::test
