// Cuts some products, by rows and if need be by tokens, into tasks that keep every thread busy to
// the end.
#pragma once

#include <tierbench/kernel.h>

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
    // Pieces are multiples of these rows too, unless threads would then be idle. By default they
    // are a line of output, which two threads should not share.
    int64_t preferred_rows = 16;
  };

  struct Piece {
    size_t job = 0;
    int64_t row_begin = 0;
    int64_t row_end = 0;
  };

  // Where the rows are too few for the threads, lists of tokens are cut to this length, and each
  // part is a job of its own. `tile` is the number of tokens that the kernel likes a multiple of.
  static int64_t longest_list(std::span<const Job> jobs, int threads, int64_t tile);

  // Lookup tables may be many times the size of the weights that they serve. Then it is better to
  // read the weights again for each part of the list, whose tables stay in L2. Returns the length
  // of such a part, or `tokens`.
  static int64_t longest_in_cache(const tb_kernel& kernel, int64_t rows, int64_t k, int64_t tokens);

  // Into how many parts threads divide each of so many lists, to prepare them together.
  static int64_t parts_to_prepare(int64_t lists, int threads);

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
  bool prefers_rows_ = true;  // as in Job
  // How far the plan has come.
  size_t job_ = 0;
  int64_t row_ = 0;
  int64_t cost_ = 0;
};

}  // namespace tb
