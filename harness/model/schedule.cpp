#include "model/schedule.h"

#include <algorithm>
#include <numeric>

#include "support/sizes.h"

namespace tb {
namespace {

// Fetching and unpacking a row costs about as much as multiplying this many tokens by it.
constexpr int64_t kFetchTokens = 4;
// With so many pieces for each, threads finish close together however the pieces fall.
constexpr int64_t kPiecesPerThread = 4;
// Kernels that unpack their weights need this many tokens to repay it.
constexpr int64_t kFewestTokens = 32;
// So many bytes of tables leave most of an L2 to the weights.
constexpr size_t kTableBytes = size_t{256} << 10;

int64_t row_cost(const Schedule::Job& job) { return job.tokens + kFetchTokens; }

// Every piece reads all of its tokens, and kernels that block for cache need many rows to repay it.
int64_t fewest_rows(const Schedule::Job& job) { return job.tokens > 8 ? 256 : 64; }

int64_t preferred_step(const Schedule::Job& job) {
  return std::lcm(job.granule, job.preferred_rows);
}

// How many threads the jobs have work for, in preferred steps and lists of up to `length` tokens.
int64_t pieces_in(std::span<const Schedule::Job> jobs, int64_t length) {
  int64_t total = 0;
  int64_t largest = 1;
  for (const Schedule::Job& job : jobs) {
    total += job.rows * (job.tokens + sizes::divide_up(job.tokens, length) * kFetchTokens);
    largest = std::max(largest, std::min(preferred_step(job), job.rows) *
                                    (std::min(job.tokens, length) + kFetchTokens));
  }
  return total / largest;
}

int64_t most_tokens(std::span<const Schedule::Job> jobs) {
  int64_t most = 1;
  for (const Schedule::Job& job : jobs) most = std::max(most, job.tokens);
  return most;
}

}  // namespace

int64_t Schedule::longest_list(std::span<const Job> jobs, int threads, int64_t tile) {
  int64_t length = most_tokens(jobs);
  // Short lists are slow, and so are made only for threads that would have nothing at all.
  const auto wanted = [&] {
    return threads * (length >= 2 * kFewestTokens ? kPiecesPerThread : 1);
  };
  while (threads > 1 && length > 1 && pieces_in(jobs, length) < wanted()) {
    const auto half = sizes::divide_up<int64_t>(length, 2);
    length = length > tile ? sizes::round_up(half, tile) : half;
  }
  return length;
}

int64_t Schedule::longest_in_cache(const tb_kernel& kernel, int64_t rows, int64_t k,
                                   int64_t tokens) {
  if (tokens <= kernel.tile_tokens || kernel.prepare == nullptr || kernel.pack == nullptr)
    return tokens;
  const size_t tables = kernel.prepared_bytes(tokens, k);
  if (tables <= std::max(kTableBytes, 4 * kernel.packed_bytes(rows, k))) return tokens;
  const auto fitting = static_cast<int64_t>(kTableBytes * tokens / tables);
  return std::min(tokens, sizes::round_up<int64_t>(fitting + 1, std::max(kernel.tile_tokens, 1)));
}

int64_t Schedule::parts_to_prepare(int64_t lists, int threads) {
  return std::min<int64_t>(sizes::divide_up(kPiecesPerThread * threads, lists), threads);
}

void Schedule::plan(std::span<const Job> jobs, int threads, int stripes) {
  pieces_.clear();
  stripe_ends_.clear();
  first_piece_.assign(1, 0);
  job_ = 0;
  row_ = cost_ = 0;

  int64_t total = 0;
  for (const Job& job : jobs) total += job.rows * row_cost(job);
  if (total == 0) return;
  prefers_rows_ = pieces_in(jobs, most_tokens(jobs)) >= threads;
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
    const int64_t step = prefers_rows_ ? preferred_step(job) : job.granule;
    const int64_t end = std::min(job.rows, row_ + sizes::round_up(wanted, step));
    pieces_.push_back({job_, row_, end});
    cost_ += (end - row_) * row_cost(job);
    row_ = end < job.rows ? end : 0;
    if (row_ == 0) ++job_;
  }
  first_piece_.push_back(pieces_.size());
}

}  // namespace tb
