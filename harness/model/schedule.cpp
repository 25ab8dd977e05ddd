#include "model/schedule.h"

#include <algorithm>
#include <numeric>

#include "support/sizes.h"

namespace tb {
namespace {

// Fetching and unpacking a row costs about as much as multiplying this many tokens by it.
constexpr int64_t kFetchTokens = 4;
// A line of output, which two threads should not share.
constexpr int64_t kRowsPerLine = sizes::kLine / sizeof(float);

int64_t row_cost(const Schedule::Job& job) { return job.tokens + kFetchTokens; }

// Every piece reads all of its tokens, and kernels that block for cache need many rows to repay it.
int64_t fewest_rows(const Schedule::Job& job) { return job.tokens > 8 ? 256 : 64; }

}  // namespace

void Schedule::plan(std::span<const Job> jobs, int threads, int stripes) {
  pieces_.clear();
  stripe_ends_.clear();
  first_piece_.assign(1, 0);
  job_ = 0;
  row_ = cost_ = 0;

  int64_t total = 0;
  for (const Job& job : jobs) total += job.rows * row_cost(job);
  if (total == 0) return;
  // A stripe must have room for two batches, or no thread could make up for a slower one.
  const int64_t thinnest = 2 * threads * fewest_rows(jobs.front()) * row_cost(jobs.front());
  const int64_t count = std::clamp<int64_t>(total / thinnest, 1, stripes);
  for (int64_t stripe = 1; stripe <= count; ++stripe) {
    add_stripe(jobs, threads, total * stripe / count);
    stripe_ends_.push_back(tasks());
  }
}

void Schedule::add_stripe(std::span<const Job> jobs, int threads, int64_t cost_at_end) {
  while (cost_ < cost_at_end) {
    const int64_t start = cost_;
    const int64_t left = cost_at_end - start;
    const int64_t least = fewest_rows(jobs[job_]) * row_cost(jobs[job_]);
    const int64_t batch = threads > 1 && left >= 2 * least * threads ? left / 2 : left;
    for (int thread = 1; thread <= threads; ++thread) {
      add_task(jobs, start + batch * thread / threads);
    }
  }
}

void Schedule::add_task(std::span<const Job> jobs, int64_t cost_at_end) {
  if (cost_ >= cost_at_end) return;
  while (cost_ < cost_at_end) {
    const Job& job = jobs[job_];
    const int64_t wanted = sizes::divide_up(cost_at_end - cost_, row_cost(job));
    const int64_t end =
        std::min(job.rows, row_ + sizes::round_up(wanted, std::lcm(job.granule, kRowsPerLine)));
    pieces_.push_back({job_, row_, end});
    cost_ += (end - row_) * row_cost(job);
    row_ = end < job.rows ? end : 0;
    if (row_ == 0) ++job_;
  }
  first_piece_.push_back(pieces_.size());
}

}  // namespace tb
