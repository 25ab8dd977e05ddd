// One MUL_MAT or MUL_MAT_ID on ggml's threads: group, quantize, prepare, multiply.
//
// A slot is one row of the result: one token's visit to one matrix. The slots of each matrix form a
// list. As in model/staging.h, all threads stage long lists together, but a thread stages a single
// token itself, and prepares its own lists where there are many.
#pragma once

#include <cstring>
#include <span>

#include "ggml/plugin/packed.h"
#include "ggml/plugin/task_counter.h"
#include "model/schedule.h"

namespace tb::plugin {

class Product {
 public:
  static bool can_compute(const ggml_tensor* node) {
    if (node->op != GGML_OP_MUL_MAT && node->op != GGML_OP_MUL_MAT_ID) return false;
    return node->src[1]->type == GGML_TYPE_F32 && node->src[1]->nb[0] == sizeof(float) &&
           node->type == GGML_TYPE_F32 && ggml_is_contiguous(node);
  }

  // Every thread calls it. For one token each plans the work by itself, alike, which spares a
  // barrier. Otherwise the first thread's Product serves them all, through a pointer in the work
  // buffer. Either way, contexts that compute at the same time share nothing.
  static void compute(const Packed& weights, const ggml_tensor* node, const ComputeParams& params,
                      void (*barrier)(ggml_threadpool*)) {
    static thread_local Product own;
    const bool one_token = (node->op == GGML_OP_MUL_MAT_ID ? node->ne[2] : ggml_nrows(node)) == 1;
    if (one_token || params.thread == 0) own.plan(weights, node, params);
    const Product* product = &own;
    if (!one_token || own.longest_ > 1) {
      auto& shared = *static_cast<const Product**>(params.work);
      if (params.thread == 0) shared = &own;
      barrier(params.pool);
      product = shared;
    }
    if (product->longest_ > 1) {
      product->quantize_share(params.thread);
      barrier(params.pool);
    }
    if (product->prepares_together_) {
      product->prepare_share(params.thread);
      barrier(params.pool);
    }
    product->multiply_share(params, own.worker_);
  }

 private:
  struct List {
    int64_t matrix = 0;
    int64_t first = 0;  // into `slots_` and `tokens_`
    int64_t count = 0;
    size_t prepared_offset = 0;
  };

  struct alignas(sizes::kLine) Worker {
    Pages quantized, prepared, scratch, results;
    const void* token = nullptr;   // in `quantized`
    void* list = nullptr;          // in `prepared`
    const void* staged = nullptr;  // what `prepared` was made of: a list, or one row of input
  };

  // Memory sets the pace of a few tokens, and kernels then read two to four groups of rows side by
  // side. Groups that are left over go at half the speed.
  [[nodiscard]] int64_t preferred_rows(int64_t tokens) const {
    if (tokens > 2) return Schedule::Job{}.preferred_rows;
    return code_->row_granule >= 64 ? 2 * code_->row_granule : 96;
  }

  void list_jobs() {
    jobs_.clear();
    for (const List& list : lists_) {
      for (int64_t slab = 0; slab < weights_->slabs; ++slab)
        jobs_.push_back(
            {weights_->rows_of(slab), list.count, code_->row_granule, preferred_rows(list.count)});
    }
  }

  void cut_lists(int64_t length) {
    for (const List& whole : std::exchange(lists_, {})) {
      for (int64_t at = 0; at < whole.count; at += length)
        lists_.push_back({whole.matrix, whole.first + at, std::min(length, whole.count - at)});
    }
    list_jobs();
  }

  void plan(const Packed& weights, const ggml_tensor* node, const ComputeParams& params) {
    const int threads = params.threads;
    weights_ = &weights;
    code_ = weights.kernel.code;
    node_ = node;
    threads_ = threads;
    find_lists(params.thread == 0);
    list_jobs();
    longest_ = Schedule::longest_list(jobs_, threads, code_->tile_tokens);
    longest_ = Schedule::longest_in_cache(*code_, weights.rows, weights.k, longest_);
    if (!lists_.empty() && longest_ < lists_.front().count) cut_lists(longest_);
    prepares_together_ =
        code_->prepare != nullptr && longest_ > 1 && std::ssize(lists_) <= 2 * threads;
    lay_out();
    schedule_.plan(jobs_, threads);
  }

  // Negative if the token skips this choice of an expert.
  [[nodiscard]] int64_t matrix_of(int64_t slot) const {
    const int64_t* sizes = node_->ne;
    if (node_->op == GGML_OP_MUL_MAT_ID) {
      const ggml_tensor* ids = node_->src[2];
      const int32_t id = *reinterpret_cast<const int32_t*>(static_cast<const char*>(ids->data) +
                                                           slot % sizes[1] * ids->nb[0] +
                                                           slot / sizes[1] * ids->nb[1]);
      return id < weights_->matrices ? id : -1;
    }
    if (weights_->matrices == 1) return 0;
    const int64_t* own = node_->src[0]->ne;
    return slot / sizes[1] % sizes[2] * own[2] / sizes[2] +
           slot / sizes[1] / sizes[2] * own[3] / sizes[3] * own[2];
  }

  // All of a token's experts may share one row of input.
  [[nodiscard]] int64_t input_of(int64_t slot) const {
    const int64_t choices = node_->ne[1];
    const int64_t inputs = node_->src[1]->ne[1];
    return inputs == choices ? slot : slot / choices * inputs + slot % choices % inputs;
  }

  [[nodiscard]] const float* input_row(int64_t row) const {
    const ggml_tensor& input = *node_->src[1];
    const int64_t plane = row / input.ne[1];
    return reinterpret_cast<const float*>(
        static_cast<const char*>(input.data) + row % input.ne[1] * input.nb[1] +
        plane % input.ne[2] * input.nb[2] + plane / input.ne[2] * input.nb[3]);
  }

  [[nodiscard]] float* result_row(int64_t slot) const {
    return static_cast<float*>(node_->data) + slot * weights_->rows;
  }

  // A counting sort of the slots by matrix. The longest list comes first.
  void find_lists(bool zeroes_skipped_slots) {
    const int64_t count = ggml_nrows(node_);
    places_.assign(weights_->matrices, 0);
    for (int64_t slot = 0; slot < count; ++slot) {
      const int64_t matrix = matrix_of(slot);
      if (matrix >= 0) ++places_[matrix];
      if (matrix < 0 && zeroes_skipped_slots) std::fill_n(result_row(slot), weights_->rows, 0.0F);
    }
    lists_.clear();
    int64_t first = 0;
    for (int64_t matrix = 0; matrix < weights_->matrices; ++matrix) {
      if (places_[matrix] > 0) lists_.push_back({matrix, first, places_[matrix]});
      first += std::exchange(places_[matrix], first);
    }
    slots_.resize(first);
    for (int64_t slot = 0; slot < count; ++slot) {
      if (const int64_t matrix = matrix_of(slot); matrix >= 0) slots_[places_[matrix]++] = slot;
    }
    std::ranges::sort(lists_, {},
                      [](const List& list) { return std::pair(-list.count, list.first); });
  }

  void lay_out() {
    const Kernel& kernel = weights_->kernel;
    token_bytes_ = sizes::round_up<size_t>(weights_->k / kernel.block_elements * kernel.block_bytes,
                                           sizes::kLine);
    if (longest_ <= 1) return;
    quantized_ = quantized_pages_.reserve(ggml_nrows(node_->src[1]) * token_bytes_);
    tokens_.resize(slots_.size());
    for (size_t i = 0; i < slots_.size(); ++i)
      tokens_[i] = quantized_ + input_of(slots_[i]) * token_bytes_;
    if (!prepares_together_) return;
    size_t bytes = 0;
    for (List& list : lists_) {
      list.prepared_offset = bytes;
      bytes += sizes::round_up(code_->prepared_bytes(list.count, weights_->k), sizes::kLine);
    }
    prepared_ = prepared_pages_.reserve(bytes);
  }

  void quantize(int64_t row, void* token) const {
    weights_->kernel.quantizer->quantize(input_row(row), token, weights_->k);
  }

  void quantize_share(int thread) const {
    const int64_t rows = ggml_nrows(node_->src[1]);
    for (int64_t row = rows * thread / threads_; row < rows * (thread + 1) / threads_; ++row)
      quantize(row, quantized_ + row * token_bytes_);
  }

  void prepare_share(int thread) const {
    const int64_t parts = Schedule::parts_to_prepare(std::ssize(lists_), threads_);
    // Neighbouring threads take different lists, since a short list has only its first parts.
    for (int64_t task = thread; task < std::ssize(lists_) * parts; task += threads_) {
      const List& list = lists_[task % std::ssize(lists_)];
      const auto step =
          sizes::round_up<int64_t>(sizes::divide_up(list.count, parts), code_->token_granule);
      const int64_t begin = task / std::ssize(lists_) * step;
      if (begin >= list.count) continue;
      code_->prepare({list.count, &tokens_[list.first]}, weights_->k, begin,
                     std::min(begin + step, list.count), prepared_ + list.prepared_offset);
    }
  }

  // Gives the call its tokens and their prepared form, making what the threads have not together.
  void stage(const List& list, Worker& worker, tb_product& call) const {
    const bool alone = longest_ == 1;
    call.tokens = {list.count, alone ? &worker.token : &tokens_[list.first]};
    if (prepares_together_) {
      call.prepared = prepared_ + list.prepared_offset;
      return;
    }
    const int64_t row = input_of(slots_[list.first]);
    const void* subject = alone ? static_cast<const void*>(input_row(row)) : &list;
    if (std::exchange(worker.staged, subject) != subject) {
      if (alone) {
        std::byte* token = worker.quantized.reserve(token_bytes_);
        quantize(row, token);
        worker.token = token;
      }
      if (code_->prepare != nullptr) {
        worker.list = worker.prepared.reserve(code_->prepared_bytes(list.count, call.k));
        code_->prepare(call.tokens, call.k, 0, list.count, worker.list);
      }
    }
    if (code_->prepare != nullptr) call.prepared = worker.list;
  }

  // A kernel writes its tokens' results at equal distances. An expert's are scattered, and so go
  // through a buffer.
  void multiply_piece(const Schedule::Piece& piece, Worker& worker) const {
    const List& list = lists_[piece.job / weights_->slabs];
    const auto slab = static_cast<int64_t>(piece.job % weights_->slabs);
    const std::span slots(&slots_[list.first], list.count);
    const int64_t first_row = slab * weights_->slab_rows;
    tb_product call{.weights = weights_->weights(list.matrix, slab),
                    .rows = weights_->rows_of(slab),
                    .k = weights_->k,
                    .row_begin = piece.row_begin,
                    .row_end = piece.row_end,
                    .tokens = {},
                    .prepared = nullptr,
                    .out = result_row(slots.front()) + first_row,
                    .out_stride = weights_->rows,
                    .scratch = nullptr};
    stage(list, worker, call);
    if (code_->scratch_bytes != nullptr)
      call.scratch = worker.scratch.reserve(code_->scratch_bytes(list.count, call.k));
    const bool scattered = slots.back() - slots.front() >= list.count;
    if (scattered) {
      call.out_stride = call.rows;
      call.out =
          reinterpret_cast<float*>(worker.results.reserve(sizeof(float) * list.count * call.rows));
    }
    code_->multiply(&call);
    for (int64_t t = 0; scattered && t < list.count; ++t) {
      std::memcpy(result_row(slots[t]) + first_row + piece.row_begin,
                  call.out + t * call.rows + piece.row_begin,
                  sizeof(float) * (piece.row_end - piece.row_begin));
    }
  }

  void multiply_share(const ComputeParams& params, Worker& worker) const {
    worker.staged = nullptr;
    share_tasks(params, schedule_.tasks(), [&](int64_t task) {
      for (const Schedule::Piece& piece : schedule_.task(task)) multiply_piece(piece, worker);
    });
  }

  const Packed* weights_ = nullptr;
  const tb_kernel* code_ = nullptr;
  const ggml_tensor* node_ = nullptr;
  int threads_ = 1;
  int64_t longest_ = 0;
  bool prepares_together_ = false;
  size_t token_bytes_ = 0;
  std::vector<int64_t> places_;  // by matrix
  std::vector<int64_t> slots_;   // list by list, ascending in each
  std::vector<const void*> tokens_;
  std::vector<List> lists_;
  std::vector<Schedule::Job> jobs_;  // each slab of each list
  Schedule schedule_;
  Pages quantized_pages_, prepared_pages_;
  std::byte* quantized_ = nullptr;
  std::byte* prepared_ = nullptr;

  // This thread's own, whichever Product serves.
  Worker worker_;
};

}  // namespace tb::plugin
