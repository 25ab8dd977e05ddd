#include "model/multiply.h"

#include <algorithm>
#include <vector>

#include "machine/memory.h"
#include "model/divided_call.h"
#include "model/plain_code.h"
#include "model/rotation.h"
#include "model/schedule.h"
#include "model/shared_code.h"
#include "model/staging.h"

namespace tb {

class Multiplier::State {
 public:
  explicit State(ThreadPool& threads) : pool(threads), staging_(threads) {}

  // The products have the same code.
  void run(const float* input, int64_t tokens, std::span<const Product> products, Role role) {
    const Matrix& code = *products.front().matrix;
    if (code.rotation != nullptr) input = rotate(code, input, tokens);
    if (inspector != nullptr && code.kernel != nullptr) {
      dispatch_inspected(input, tokens, products, role);
    } else {
      dispatch(input, tokens, products, role, nullptr);
    }
  }

  ThreadPool& pool;
  Profile profile;
  const Inspector* inspector = nullptr;

 private:
  void dispatch(const float* input, int64_t tokens, std::span<const Product> products, Role role,
                Margins* margins) {
    const Matrix& code = *products.front().matrix;
    const Stopwatch stopwatch;
    const double suspended_before = suspended_seconds();
    ProductTime time = {code.format, role, code.kernel == nullptr};
    staging_.begin(input, tokens, products, time, margins);

    jobs_.clear();
    for (size_t i = 0; i < products.size(); ++i) {
      jobs_.push_back({products[i].matrix->rows, staging_.tokens_of(i),
                       code.kernel == nullptr ? 1 : code.kernel->row_granule});
    }
    multiply_jobs(products);

    const double suspended = suspended_seconds() - suspended_before;
    time.multiply = stopwatch.seconds() - suspended - time.quantize - time.prepare;
    staging_.account(time);
    profile.add(time);
  }

  // The callers' outputs lie end to end, so these go between margins and are then copied there.
  void dispatch_inspected(const float* input, int64_t tokens, std::span<const Product> products,
                          Role role) {
    const auto bytes_of = [&](const Product& product) {
      return sizeof(float) * product.matrix->rows *
             (product.list.empty() ? tokens : product.list.size());
    };
    size_t total = Margins::kBytes;
    for (const Product& product : products) total += bytes_of(product) + Margins::kBytes;
    auto* next = inspected_.reserve<std::byte>(total);
    poison({next, total});
    Margins margins;
    margins.watch(next, "output");
    std::vector<Product> moved(products.begin(), products.end());
    for (Product& product : moved) {
      product.out = reinterpret_cast<float*>(next + Margins::kBytes);
      next += Margins::kBytes + bytes_of(product);
      margins.watch(next, "output");
    }
    dispatch(input, tokens, moved, role, &margins);
    (*inspector)({input, tokens, moved, margins});
    for (size_t i = 0; i < moved.size(); ++i)
      std::memcpy(products[i].out, moved[i].out, bytes_of(moved[i]));
  }

  const float* rotate(const Matrix& matrix, const float* input, int64_t tokens) {
    const Timed timed(profile, Operation::kRotation);
    const int64_t k = matrix.k;
    auto* rotated = rotated_.reserve<float>(tokens * k);
    share_out(pool, tokens, k,
              [&](int64_t t) { matrix.rotation->apply(input + t * k, rotated + t * k); });
    return rotated;
  }

  // In one stripe, unless the products fill several parts of a divided call.
  void multiply_jobs(std::span<const Product> products) {
    double macs = 0;
    for (const Schedule::Job& job : jobs_) {
      macs += static_cast<double>(job.rows * job.tokens * products.front().matrix->k);
    }
    schedule_.plan(jobs_, pool.size(), parts_filled_by(macs));
    int64_t first = 0;
    for (const int64_t end : schedule_.stripe_ends()) {
      pool.for_each(end - first, [&](int64_t task, int thread) {
        for (const Schedule::Piece& piece : schedule_.task(first + task)) {
          multiply_piece(products[piece.job], piece, thread);
        }
      });
      first = end;
      count_work(macs / static_cast<double>(schedule_.stripe_ends().size()));
    }
  }

  void multiply_piece(const Product& product, const Schedule::Piece& piece, int thread) {
    const Matrix& matrix = *product.matrix;
    tb_product call = {.weights = matrix.expert(product.expert),
                       .rows = matrix.rows,
                       .k = matrix.k,
                       .row_begin = piece.row_begin,
                       .row_end = piece.row_end,
                       .out = product.out,
                       .out_stride = matrix.rows};
    staging_.complete(call, piece.job, thread);
    if (matrix.kernel == nullptr) {
      plain_multiply(*matrix.format, call);
    } else {
      matrix.kernel->multiply(&call);
    }
  }

  Staging staging_;
  std::vector<Schedule::Job> jobs_;
  Schedule schedule_;
  Buffer rotated_;
  Buffer inspected_;
};

Multiplier::Multiplier(ThreadPool& pool) : state_(std::make_unique<State>(pool)) {}

Multiplier::~Multiplier() = default;

void Multiplier::multiply(const float* input, int64_t tokens, std::span<const Product> products,
                          Role role) {
  if (tokens == 0) return;
  for (auto begin = products.begin(); begin != products.end();) {
    const auto end = std::find_if(begin, products.end(), [&](const Product& product) {
      return !same_code(*product.matrix, *begin->matrix);
    });
    state_->run(input, tokens, {begin, end}, role);
    begin = end;
  }
}

void Multiplier::inspect_during(const std::function<void()>& call, const Inspector& inspect) {
  const auto stop = [](State* state) { state->inspector = nullptr; };
  const std::unique_ptr<State, decltype(stop)> until_the_end(state_.get(), stop);
  state_->inspector = &inspect;
  call();
}

ThreadPool& Multiplier::pool() const { return state_->pool; }

Profile& Multiplier::profile() const { return state_->profile; }

}  // namespace tb
