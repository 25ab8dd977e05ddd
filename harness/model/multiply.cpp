#include "model/multiply.h"

#include <algorithm>
#include <numeric>

#include "model/divided_call.h"
#include "model/plain_code.h"
#include "model/rotation.h"
#include "model/shared_code.h"

namespace tb {

void Multiplier::multiply(const float* input, int64_t tokens, Products products, Role role) {
  if (tokens == 0) return;
  for (auto begin = products.begin(); begin != products.end();) {
    const Matrix& code = *begin->matrix;
    const auto end = std::find_if(begin, products.end(), [&](const Product& product) {
      return !same_code(*product.matrix, code);
    });
    const float* rows = code.rotation != nullptr ? rotate(code, input, tokens) : input;
    if (inspector_ != nullptr && code.kernel != nullptr) {
      dispatch_inspected(rows, tokens, {begin, end}, role);
    } else {
      dispatch(rows, tokens, {begin, end}, role, nullptr);
    }
    begin = end;
  }
}

void Multiplier::inspect_during(const std::function<void()>& call, const Inspector& inspect) {
  const auto stop = [](Multiplier* self) { self->inspector_ = nullptr; };
  const std::unique_ptr<Multiplier, decltype(stop)> until_the_end(this, stop);
  inspector_ = &inspect;
  call();
}

void Multiplier::dispatch(const float* input, int64_t tokens, Products products, Role role,
                          Margins* margins) {
  const Matrix& code = *products.front().matrix;
  const Stopwatch stopwatch;
  const double suspended_before = suspended_seconds();
  ProductTime time = {code.format, role, code.kernel == nullptr};
  list_jobs(products, tokens);
  int64_t length = Schedule::longest_list(jobs_, pool_.size(),
                                          code.kernel == nullptr ? 1 : code.kernel->tile_tokens);
  if (code.kernel != nullptr)
    length = Schedule::longest_in_cache(*code.kernel, code.rows, code.k, length);
  if (length < std::ranges::max(jobs_, {}, &Schedule::Job::tokens).tokens) {
    products = cut_lists(products, tokens, length);
    list_jobs(products, tokens);
  }
  staging_.begin(input, tokens, products, time, margins);
  multiply_jobs(products);

  const double suspended = suspended_seconds() - suspended_before;
  time.multiply = stopwatch.seconds() - suspended - time.quantize - time.prepare;
  staging_.account(time);
  profile_.add(time);
}

void Multiplier::list_jobs(Products products, int64_t tokens) {
  jobs_.clear();
  for (const auto& [matrix, out, expert, list] : products) {
    jobs_.push_back({matrix->rows, list.empty() ? tokens : std::ssize(list),
                     matrix->kernel == nullptr ? 1 : matrix->kernel->row_granule});
  }
}

// Products with one list stay neighbours in each part of it, and so still share its preparation.
Multiplier::Products Multiplier::cut_lists(Products products, int64_t tokens, int64_t length) {
  all_tokens_.resize(tokens);
  std::iota(all_tokens_.begin(), all_tokens_.end(), 0);
  cut_products_.clear();
  for (auto begin = products.begin(); begin != products.end();) {
    const auto end = std::find_if(begin, products.end(), [&](const Product& product) {
      return !std::ranges::equal(product.list, begin->list);
    });
    const std::span<const int32_t> list = begin->list.empty() ? all_tokens_ : begin->list;
    for (int64_t first = 0; first < std::ssize(list); first += length) {
      for (const Product& whole : Products(begin, end)) {
        cut_products_.push_back({whole.matrix, whole.out + first * whole.matrix->rows, whole.expert,
                                 list.subspan(first, std::min(length, std::ssize(list) - first))});
      }
    }
    begin = end;
  }
  return cut_products_;
}

// The callers' outputs have no room for margins, so the results go to a buffer that has, and are
// then copied.
void Multiplier::dispatch_inspected(const float* input, int64_t tokens, Products products,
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
  (*inspector_)({input, tokens, moved, margins});
  for (size_t i = 0; i < moved.size(); ++i)
    std::memcpy(products[i].out, moved[i].out, bytes_of(moved[i]));
}

const float* Multiplier::rotate(const Matrix& matrix, const float* input, int64_t tokens) {
  const Timed timed(profile_, Operation::kRotation);
  const int64_t k = matrix.k;
  auto* rotated = rotated_.reserve<float>(tokens * k);
  share_out(pool_, tokens, k,
            [&](int64_t t) { matrix.rotation->apply(input + t * k, rotated + t * k); });
  return rotated;
}

// In one stripe, unless the products fill several parts of a divided call.
void Multiplier::multiply_jobs(Products products) {
  double macs = 0;
  for (const Schedule::Job& job : jobs_) {
    macs += static_cast<double>(job.rows * job.tokens * products.front().matrix->k);
  }
  schedule_.plan(jobs_, pool_.size(), parts_filled_by(macs));
  int64_t first = 0;
  for (const int64_t end : schedule_.stripe_ends()) {
    pool_.for_each(end - first, [&](int64_t task, int thread) {
      for (const Schedule::Piece& piece : schedule_.task(first + task)) {
        multiply_piece(products[piece.job], piece, thread);
      }
    });
    first = end;
    count_work(macs / static_cast<double>(schedule_.stripe_ends().size()));
  }
}

void Multiplier::multiply_piece(const Product& product, const Schedule::Piece& piece, int thread) {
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

}  // namespace tb
