// Cuts the rows of some products into tasks that keep every thread busy to the end.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tb {

class Schedule {
 public:
  struct Job {
    int64_t rows = 0;
    int64_t tokens = 0;
    int64_t granule = 1;
  };

  struct Piece {
    size_t job = 0;
    int64_t row_begin = 0;
    int64_t row_end = 0;
  };

  // Tasks come in batches of one per thread, each batch taking half of what is left: long runs of
  // rows first, for the caches and prefetchers, and short ones last, to even out the finish.
  // Jobs with more tokens should come first.
  // The rows are first cut into up to `stripes` equal shares, each of which finishes evenly.
  void plan(std::span<const Job> jobs, int threads, int stripes = 1);

  // For each stripe, the task after its last.
  [[nodiscard]] std::span<const int64_t> stripe_ends() const { return stripe_ends_; }

  [[nodiscard]] int64_t tasks() const { return std::ssize(first_piece_) - 1; }
  [[nodiscard]] std::span<const Piece> task(int64_t index) const {
    return {pieces_.data() + first_piece_[index], pieces_.data() + first_piece_[index + 1]};
  }

 private:
  void add_stripe(std::span<const Job> jobs, int threads, int64_t cost_at_end);
  void add_task(std::span<const Job> jobs, int64_t cost_at_end);

  std::vector<Piece> pieces_;
  std::vector<size_t> first_piece_;  // by task, and one more for the end
  std::vector<int64_t> stripe_ends_;
  // How far the plan has come.
  size_t job_ = 0;
  int64_t row_ = 0;
  int64_t cost_ = 0;
};

}  // namespace tb
