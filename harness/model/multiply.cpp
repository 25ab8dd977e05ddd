#include "model/multiply.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "machine/memory.h"
#include "model/plain_code.h"
#include "model/rotation.h"
#include "model/schedule.h"
#include "model/shared_code.h"
#include "model/sizes.h"

namespace tb {

// Activations are staged in one of two ways. Long lists are quantized and prepared in dispatches of
// their own, split over the threads. But a single token cannot be split, and among many experts
// each list mostly has one reader: there a thread stages what it needs itself, in its own cache and
// with no barrier.
class Multiplier::State {
 public:
  explicit State(ThreadPool& threads) : pool(threads), workers_(threads.size()) {}

  // The products have the same kernel and rotation.
  void run(const float* input, int64_t tokens, std::span<const Product> products, Role role) {
    code_ = products.front().matrix;
    input_ = code_->rotation == nullptr ? input : rotate(input, tokens);
    Stopwatch stopwatch;
    ProductTime time = {code_->format, role, code_->kernel == nullptr};
    find_lists(products, tokens);
    reserve(tokens);
    if (quantizes() && !own_quantize_) {
      share_out(pool, tokens, code_->k, [this](int64_t t) { quantize(t, quantized_row(t)); });
      time.quantize = stopwatch.lap();
    }
    if (prepares() && !own_prepare_) {
      prepare_together();
      time.prepare = stopwatch.lap();
    }
    multiply(products);
    // The threads' own staging ran side by side, so it took their mean of the wall time.
    time.multiply = stopwatch.lap();
    for (const Worker& worker : workers_) {
      time.quantize += worker.quantize_seconds / pool.size();
      time.prepare += worker.prepare_seconds / pool.size();
      time.multiply -= (worker.quantize_seconds + worker.prepare_seconds) / pool.size();
    }
    profile.add(time);
  }

  ThreadPool& pool;
  Profile profile;

 private:
  struct List {
    std::span<const int32_t> rows;  // as in Product
    int64_t count = 0;
    size_t first_pointer = 0;
    size_t prepared_offset = 0;
  };

  struct alignas(sizes::kLine) Worker {
    Buffer quantized;
    Buffer prepared;
    Buffer scratch;
    const void* own_row = nullptr;
    const List* staged = nullptr;
    double quantize_seconds = 0;
    double prepare_seconds = 0;
  };

  [[nodiscard]] bool quantizes() const { return code_->kernel != nullptr; }
  [[nodiscard]] bool prepares() const { return quantizes() && code_->kernel->prepare != nullptr; }

  [[nodiscard]] static int64_t input_row(const List& list, int64_t entry) {
    return list.rows.empty() ? entry : list.rows[entry];
  }

  [[nodiscard]] std::byte* quantized_row(int64_t row) const {
    return quantized_.data() + row * quantized_stride_;
  }

  [[nodiscard]] tb_tokens tokens_of(const List& list) const {
    return {list.count, &pointers_[list.first_pointer]};
  }

  const float* rotate(const float* input, int64_t tokens) {
    const Timed timed(profile, Operation::kRotation);
    const int64_t k = code_->k;
    auto* rotated = rotated_.reserve<float>(tokens * k);
    share_out(pool, tokens, k,
              [&](int64_t t) { code_->rotation->apply(input + t * k, rotated + t * k); });
    return rotated;
  }

  void find_lists(std::span<const Product> products, int64_t tokens) {
    lists_.clear();
    list_of_job_.clear();
    jobs_.clear();
    longest_ = 0;
    for (const Product& product : products) {
      const int64_t count = product.list.empty() ? tokens : std::ssize(product.list);
      if (lists_.empty() || !std::ranges::equal(lists_.back().rows, product.list)) {
        lists_.push_back({product.list, count});
      }
      list_of_job_.push_back(lists_.size() - 1);
      jobs_.push_back({product.matrix->rows, count, quantizes() ? code_->kernel->row_granule : 1});
      longest_ = std::max(longest_, count);
    }
    own_quantize_ = quantizes() && longest_ == 1;
    own_prepare_ = prepares() && (longest_ == 1 || lists_.size() > 2 * workers_.size());
  }

  void reserve(int64_t tokens) {
    const int64_t k = code_->k;
    if (quantizes()) {
      quantized_stride_ = sizes::round_up(code_->activations->row_bytes(k), sizes::kLine);
      quantized_.reserve<std::byte>(tokens * quantized_stride_);
    }
    pointers_.clear();
    size_t prepared_bytes = 0;
    for (List& list : lists_) {
      list.first_pointer = pointers_.size();
      for (int64_t entry = 0; entry < list.count; ++entry) {
        const int64_t row = input_row(list, entry);
        pointers_.push_back(quantizes() ? static_cast<const void*>(quantized_row(row))
                                        : input_ + row * k);
      }
      if (!prepares() || own_prepare_) continue;
      list.prepared_offset = prepared_bytes;
      prepared_bytes += sizes::round_up(code_->kernel->prepared_bytes(list.count, k), sizes::kLine);
    }
    prepared_.reserve<std::byte>(prepared_bytes);
    for (Worker& worker : workers_) reserve_for(worker);
  }

  // The longest list changes with the routing, so these buffers grow in powers of two.
  void reserve_for(Worker& worker) const {
    const tb_kernel* kernel = code_->kernel;
    size_t scratch = quantizes() ? 0 : plain_scratch_bytes(code_->k);
    if (quantizes() && kernel->scratch_bytes != nullptr) {
      scratch = kernel->scratch_bytes(longest_, code_->k);
    }
    worker.scratch.reserve<std::byte>(std::bit_ceil(scratch));
    if (own_quantize_) worker.quantized.reserve<std::byte>(quantized_stride_);
    if (own_prepare_) {
      worker.prepared.reserve<std::byte>(std::bit_ceil(kernel->prepared_bytes(longest_, code_->k)));
    }
    worker.own_row = worker.quantized.data();
    worker.staged = nullptr;
    worker.quantize_seconds = worker.prepare_seconds = 0;
  }

  void quantize(int64_t row, void* out) const {
    code_->quantizer->quantize(input_ + row * code_->k, out, code_->k);
  }

  void prepare_together() {
    const int64_t parts = pool.size();
    const int64_t granule = code_->kernel->token_granule;
    pool.for_each(std::ssize(lists_) * parts, [&](int64_t task, int /*thread*/) {
      const List& list = lists_[task / parts];
      const int64_t step = sizes::round_up(sizes::divide_up(list.count, parts), granule);
      const int64_t begin = task % parts * step;
      if (begin >= list.count) return;
      code_->kernel->prepare(tokens_of(list), code_->k, begin, std::min(begin + step, list.count),
                             prepared_.data() + list.prepared_offset);
    });
  }

  tb_tokens stage(const List& list, Worker& worker) const {
    const tb_tokens tokens = own_quantize_ ? tb_tokens{1, &worker.own_row} : tokens_of(list);
    if (worker.staged == &list) return tokens;
    worker.staged = &list;
    Stopwatch stopwatch;
    if (own_quantize_) {
      quantize(input_row(list, 0), worker.quantized.data());
      worker.quantize_seconds += stopwatch.lap();
    }
    if (own_prepare_) {
      code_->kernel->prepare(tokens, code_->k, 0, tokens.count, worker.prepared.data());
      worker.prepare_seconds += stopwatch.lap();
    }
    return tokens;
  }

  void multiply_piece(const Product& product, const Schedule::Piece& piece, Worker& worker) const {
    const Matrix& matrix = *product.matrix;
    const List& list = lists_[list_of_job_[piece.job]];
    tb_product call = {.weights = matrix.expert(product.expert),
                       .rows = matrix.rows,
                       .k = matrix.k,
                       .row_begin = piece.row_begin,
                       .row_end = piece.row_end,
                       .tokens = stage(list, worker),
                       .out = product.out,
                       .out_stride = matrix.rows,
                       .scratch = worker.scratch.data()};
    if (!quantizes()) {
      plain_multiply(*matrix.format, call);
      return;
    }
    if (prepares()) {
      call.prepared =
          own_prepare_ ? worker.prepared.data() : prepared_.data() + list.prepared_offset;
    }
    if (matrix.kernel->scratch_bytes == nullptr) call.scratch = nullptr;
    matrix.kernel->multiply(&call);
  }

  void multiply(std::span<const Product> products) {
    schedule_.plan(jobs_, pool.size());
    pool.for_each(schedule_.tasks(), [&](int64_t task, int thread) {
      for (const Schedule::Piece& piece : schedule_.task(task)) {
        multiply_piece(products[piece.job], piece, workers_[thread]);
      }
    });
  }

  // The call in hand.
  const Matrix* code_ = nullptr;  // stands for all its matrices' format, k and kernel
  const float* input_ = nullptr;
  std::vector<List> lists_;
  std::vector<size_t> list_of_job_;
  std::vector<Schedule::Job> jobs_;
  std::vector<const void*> pointers_;
  int64_t longest_ = 0;
  size_t quantized_stride_ = 0;
  bool own_quantize_ = false;
  bool own_prepare_ = false;
  Schedule schedule_;

  std::vector<Worker> workers_;
  Buffer rotated_;
  Buffer quantized_;
  Buffer prepared_;
};

Multiplier::Multiplier(ThreadPool& pool) : state_(std::make_unique<State>(pool)) {}

Multiplier::~Multiplier() = default;

void Multiplier::multiply(const float* input, int64_t tokens, std::span<const Product> products,
                          Role role) {
  for (auto begin = products.begin(); begin != products.end();) {
    const Matrix& first = *begin->matrix;
    const auto end = std::find_if(begin, products.end(), [&](const Product& product) {
      return !same_code(*product.matrix, first);
    });
    state_->run(input, tokens, {begin, end}, role);
    begin = end;
  }
}

ThreadPool& Multiplier::pool() const { return state_->pool; }

Profile& Multiplier::profile() const { return state_->profile; }

}  // namespace tb
