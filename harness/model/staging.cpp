#include "model/staging.h"

#include <algorithm>
#include <bit>

#include "model/plain_code.h"
#include "model/schedule.h"
#include "model/shared_code.h"

namespace tb {

void Staging::begin(const float* input, int64_t tokens, std::span<const Product> products,
                    ProductTime& time, Margins* margins) {
  margins_ = margins;
  code_ = products.front().matrix;
  input_ = input;
  find_lists(products, tokens);
  const tb_kernel* kernel = code_->kernel;
  quantize_by_ = prepare_by_ = By::kNobody;
  if (kernel == nullptr) {
    scratch_bytes_ = plain_scratch_bytes(code_->k);
  } else {
    scratch_bytes_ =
        kernel->scratch_bytes == nullptr ? 0 : kernel->scratch_bytes(longest_, code_->k);
    quantize_by_ = longest_ == 1 ? By::kEachThread : By::kWholePool;
    const bool many_lists = lists_.size() > 2 * workers_.size();
    if (kernel->prepare != nullptr) prepare_by_ = many_lists ? By::kEachThread : quantize_by_;
  }
  lay_out(tokens);
  for (Worker& worker : workers_) reset(worker);

  Stopwatch stopwatch;
  if (quantize_by_ == By::kWholePool) {
    share_out(pool_, tokens, code_->k,
              [this](int64_t row) { quantize(row, quantized_.data() + row * quantized_stride_); });
    time.quantize += stopwatch.lap();
  }
  if (prepare_by_ == By::kWholePool) {
    prepare_together();
    time.prepare += stopwatch.lap();
  }
}

void Staging::find_lists(std::span<const Product> products, int64_t tokens) {
  lists_.clear();
  list_of_product_.clear();
  longest_ = 0;
  for (const Product& product : products) {
    if (lists_.empty() || !std::ranges::equal(lists_.back().rows, product.list)) {
      lists_.push_back({product.list, product.list.empty() ? tokens : std::ssize(product.list)});
    }
    list_of_product_.push_back(lists_.size() - 1);
    longest_ = std::max(longest_, lists_.back().count);
  }
}

void Staging::lay_out(int64_t tokens) {
  const auto* rows = reinterpret_cast<const std::byte*>(input_);
  size_t stride = code_->k * sizeof(float);
  if (quantize_by_ != By::kNobody) {
    stride = quantized_stride_ =
        sizes::round_up(code_->activations->row_bytes(code_->k), sizes::kLine);
    rows = quantized_.reserve<std::byte>(tokens * stride);
  }
  pointers_.clear();
  size_t prepared_bytes = 0;
  for (List& list : lists_) {
    list.first_pointer = pointers_.size();
    for (int64_t entry = 0; entry < list.count; ++entry) {
      pointers_.push_back(rows + list.row(entry) * stride);
    }
    if (prepare_by_ != By::kWholePool) continue;
    list.prepared_offset = prepared_bytes;
    prepared_bytes += sizes::round_up(prepared_size(list.count), sizes::kLine);
    if (margins_ != nullptr) prepared_bytes += Margins::kBytes;
  }
  auto* const prepared = prepared_.reserve<std::byte>(prepared_bytes);
  if (margins_ == nullptr || prepare_by_ != By::kWholePool) return;
  poison({prepared, prepared_bytes});
  for (const List& list : lists_)
    margins_->watch(prepared + list.prepared_offset + prepared_size(list.count), kPreparedName);
}

// The longest list changes with the routing, so the buffers that follow it grow in powers of two.
void Staging::reserve(Buffer& buffer, size_t bytes, const char* name) const {
  auto* const data =
      buffer.reserve<std::byte>(std::bit_ceil(bytes) + (margins_ != nullptr ? Margins::kBytes : 0));
  if (margins_ == nullptr) return;
  poison({data, bytes});
  margins_->watch(data + bytes, name);
}

void Staging::reset(Worker& worker) const {
  reserve(worker.scratch, scratch_bytes_, "scratch");
  if (quantize_by_ == By::kEachThread) {
    worker.own_row = worker.quantized.reserve<std::byte>(quantized_stride_);
  }
  if (prepare_by_ == By::kEachThread)
    reserve(worker.prepared, prepared_size(longest_), kPreparedName);
  worker.staged = nullptr;
  worker.quantize_seconds = worker.prepare_seconds = 0;
}

void Staging::quantize(int64_t row, void* out) const {
  code_->quantizer->quantize(input_ + row * code_->k, out, code_->k);
}

void Staging::prepare_together() {
  const tb_kernel& kernel = *code_->kernel;
  const int64_t parts = Schedule::parts_to_prepare(std::ssize(lists_), pool_.size());
  pool_.for_each(std::ssize(lists_) * parts, [&](int64_t task, int /*thread*/) {
    const List& list = lists_[task / parts];
    const auto step =
        sizes::round_up<int64_t>(sizes::divide_up(list.count, parts), kernel.token_granule);
    const int64_t begin = task % parts * step;
    if (begin >= list.count) return;
    kernel.prepare({list.count, &pointers_[list.first_pointer]}, code_->k, begin,
                   std::min(begin + step, list.count), prepared_.data() + list.prepared_offset);
  });
}

void Staging::stage_alone(const List& list, tb_tokens tokens, Worker& worker) const {
  Stopwatch stopwatch;
  if (quantize_by_ == By::kEachThread) {
    quantize(list.row(0), worker.quantized.data());
    worker.quantize_seconds += stopwatch.lap();
  }
  if (prepare_by_ == By::kEachThread) {
    code_->kernel->prepare(tokens, code_->k, 0, tokens.count, worker.prepared.data());
    worker.prepare_seconds += stopwatch.lap();
  }
  worker.staged = &list;
}

void Staging::complete(tb_product& call, size_t product, int thread) {
  const List& list = lists_[list_of_product_[product]];
  Worker& worker = workers_[thread];
  call.tokens = {list.count, quantize_by_ == By::kEachThread ? &worker.own_row
                                                             : &pointers_[list.first_pointer]};
  if (worker.staged != &list) stage_alone(list, call.tokens, worker);
  if (prepare_by_ == By::kWholePool) call.prepared = prepared_.data() + list.prepared_offset;
  if (prepare_by_ == By::kEachThread) call.prepared = worker.prepared.data();
  if (scratch_bytes_ > 0) call.scratch = worker.scratch.data();
}

// The threads worked side by side, so it took their mean of the wall time.
void Staging::account(ProductTime& time) const {
  for (const Worker& worker : workers_) {
    time.quantize += worker.quantize_seconds / pool_.size();
    time.prepare += worker.prepare_seconds / pool_.size();
    time.multiply -= (worker.quantize_seconds + worker.prepare_seconds) / pool_.size();
  }
}

}  // namespace tb
