#include "proof/parity_cases.h"

#include <algorithm>
#include <array>

namespace tb {
namespace {

constexpr std::array kDataKinds = {DataKind::kExtreme, DataKind::kExactSums, DataKind::kRawBytes,
                                   DataKind::kQuantized, DataKind::kHeavyTailed};
constexpr std::array kDataNames = {"extreme", "exactly summable", "raw-byte", "quantized",
                                   "heavy-tailed"};

constexpr int64_t kLongRow = 17408;         // Bonsai-27B's feed-forward width
constexpr int64_t kLongestRow = 53248;      // Llama-3.1-405B's
constexpr int64_t kTallestMatrix = 151669;  // Bonsai's vocabulary, which no granule divides
// Every remainder of up to 16 blocks, after a loop that is unrolled up to 32 times.
constexpr int64_t kEveryLengthUpTo = 32 + 16;

class CaseList {
 public:
  CaseList(const tb_kernel& kernel, int64_t block, Random& random)
      : kernel_(kernel), random_(random), block_(length_step(block)) {
    add_lengths();
    add_every_length(block_);
    add_every_length(block);
    add_remainders();
    add_large_shapes();
  }

  std::vector<ParityCase> in_order() const {
    std::vector<ParityCase> ordered;
    for (const DataKind data : kDataKinds) {
      std::ranges::copy_if(cases_, std::back_inserter(ordered),
                           [&](const ParityCase& shape) { return shape.data == data; });
    }
    return ordered;
  }

 private:
  void add_lengths() {
    for (const int64_t blocks : {1, 2, 3, 4, 5, 7, 8, 9, 17, 18, 48, 128}) {
      if (blocks * block_ < kLongRow) add_length(blocks * block_);
    }
    for (const int64_t k : {1536, 4096, 5120, 16640}) add_length(k);
    for (const DataKind data : kDataKinds) add_both_paths(data, kLongRow);
    add_both_paths(DataKind::kExtreme, kLongestRow, true);
    add_both_paths(DataKind::kExactSums, kLongestRow, true);
  }

  void add_every_length(int64_t step) {
    for (int64_t k = step; k <= kEveryLengthUpTo * step; k += step) {
      if (std::ranges::count(cases_, k, &ParityCase::k) == 0)
        add_both_paths(DataKind::kExactSums, k, true);
    }
  }

  // Every remainder of the granules, on an odd number of blocks.
  void add_remainders() {
    for (int64_t rows = 1; rows <= std::max(2 * kernel_.row_granule + 1, 18); ++rows) {
      cases_.push_back({DataKind::kExactSums, rows, 3 * block_, 1});
      cases_.push_back({DataKind::kExactSums, rows, block_, many_tokens()});
    }
    for (int64_t tokens = 2;
         tokens <= std::max(kernel_.tile_tokens + kernel_.token_granule + 4, 17); ++tokens) {
      cases_.push_back({DataKind::kExactSums, some_rows(), 3 * block_, tokens});
    }
  }

  // Past the sizes at which kernels block for the caches, along each axis in turn and then
  // along several.
  void add_large_shapes() {
    cases_.push_back({DataKind::kExactSums, some_rows(), 2304, 70});
    cases_.push_back({DataKind::kQuantized, some_rows(), 1280, 260});
    cases_.push_back({DataKind::kExactSums, some_rows(), block_, 1030});
    cases_.push_back({DataKind::kExactSums, 531, 4352, many_tokens()});
    cases_.push_back({DataKind::kHeavyTailed, kTallestMatrix, block_, 1});
    cases_.push_back({DataKind::kExactSums, 259, 256, 131});
    cases_.push_back({DataKind::kExactSums, 1027, block_, 35, true});
    cases_.push_back({DataKind::kExactSums, 67, block_, 515, true});
    cases_.push_back({DataKind::kExactSums, 67, 2304, 67, true});
  }

  // Whole granules and, most often, a part of one.
  int64_t some_rows() {
    const int64_t granule = std::max(kernel_.row_granule, 4);
    return granule + static_cast<int64_t>(random_.below(granule + 2));
  }

  int64_t many_tokens() { return kernel_.tile_tokens + 1 + static_cast<int64_t>(random_.below(3)); }

  // A kernel may have one path for a single token and another for a tile. A case that runs `once`
  // is for faults that depend on K alone, which one granule and one more row are enough to show.
  void add_both_paths(DataKind data, int64_t k, bool once = false) {
    const auto rows = [&] { return once ? std::max(kernel_.row_granule, 4) + 1 : some_rows(); };
    cases_.push_back({data, rows(), k, 1, once});
    cases_.push_back({data, rows(), k, once ? kernel_.tile_tokens + 1 : many_tokens(), once});
  }

  // Long rows are slow. They get exact sums, which show a single wrong element, and one kind more.
  void add_length(int64_t k) {
    const DataKind turn = kDataKinds.at(random_.below(kDataKinds.size()));
    for (const DataKind data : kDataKinds) {
      if (k <= 1024 || data == turn || data == DataKind::kExactSums) add_both_paths(data, k);
    }
  }

  const tb_kernel& kernel_;
  Random& random_;
  int64_t block_;
  std::vector<ParityCase> cases_;
};

}  // namespace

std::string ParityCase::describe() const {
  return std::string(kDataNames.at(static_cast<size_t>(data))) +
         " data, rows = " + std::to_string(rows) + ", K = " + std::to_string(k) +
         ", tokens = " + std::to_string(tokens);
}

std::vector<ParityCase> parity_cases(const tb_kernel& kernel, int64_t block, Random& random) {
  return CaseList(kernel, block, random).in_order();
}

}  // namespace tb
