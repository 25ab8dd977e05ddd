// FLASH_ATTN_EXT on ggml's threads. Its sources are the queries, keys, values, mask and sinks, each
// with the dimensions element, token or key, head, and sequence.
#pragma once

#include <bit>
#include <optional>
#include <span>

#include "ggml/plugin/task_counter.h"
#include "model/attention_tasks.h"

namespace tb::plugin {

class FlashAttention final : public TensorTraits {
 public:
  FlashAttention(ops::Attend attend, void (*barrier)(ggml_threadpool*))
      : attend_(attend), barrier_(barrier) {}

  // What leaves the node to the build; null if nothing does.
  static const char* obstacle(const ggml_tensor* node) {
    const ggml_tensor &queries = *node->src[0], &keys = *node->src[1], &values = *node->src[2];
    const ggml_tensor* mask = node->src[3];
    if (!type_of(keys) || !type_of(values)) return "its cache is not F16, F32 or Q8_0";
    if (node->op_params[kMostBias] != 0) return "it has ALiBi";
    if (node->op_params[kScoreCap] != 0) return "it caps its scores";
    const auto is_set = [](const auto& field) { return static_cast<bool>(field); };
    const bool has_more =
        std::ranges::any_of(std::span(node->op_params).subspan(kKnownWords), is_set) ||
        std::ranges::any_of(std::span(node->src).subspan(kKnownSources), is_set);
    const bool usual =
        queries.type == GGML_TYPE_F32 && queries.nb[0] == sizeof(float) &&
        node->type == GGML_TYPE_F32 && ggml_is_contiguous(node) && keys.ne[2] == values.ne[2] &&
        keys.ne[1] == values.ne[1] && queries.ne[2] % keys.ne[2] == 0 &&
        (mask == nullptr ||
         (mask->type == GGML_TYPE_F16 && mask->nb[0] == sizeof(uint16_t) && mask->ne[2] == 1)) &&
        (node->src[4] == nullptr || node->src[4]->type == GGML_TYPE_F32);
    return usual && !has_more ? nullptr : "it has a form that the kernel does not know";
  }

  bool work_size(int threads, const ggml_tensor* node, size_t& bytes) override {
    bytes = sizeof(float) * node->ne[3] * tasks_of(node, 0, threads).partial_floats();
    return true;
  }

  bool compute_forward(ComputeParams* params, ggml_tensor* node) override {
    static thread_local AttentionTasks::Scratch scratch;
    const AttentionTasks first = tasks_of(node, 0, params->threads);
    const auto partials = [&](int64_t sequence) {
      return static_cast<float*>(params->work) + sequence * first.partial_floats();
    };
    share_tasks(*params, node->ne[3] * first.count(), [&](int64_t task) {
      const int64_t sequence = task / first.count();
      tasks_of(node, sequence, params->threads)
          .run(task % first.count(), attend_, partials(sequence), scratch);
    });
    if (first.partial_floats() == 0) return true;
    barrier_(params->pool);
    for (int64_t sequence = 0; sequence < node->ne[3]; ++sequence) {
      tasks_of(node, sequence, params->threads)
          .join(params->thread, params->threads, partials(sequence));
    }
    return true;
  }

 private:
  // The words of its parameters. The fourth asks for F32 sums, which the kernel always has.
  static constexpr size_t kScale = 0, kMostBias = 1, kScoreCap = 2, kKnownWords = 4;
  static constexpr size_t kKnownSources = 5;

  static std::optional<ops::CacheType> type_of(const ggml_tensor& cache) {
    if (cache.nb[0] != ggml_type_size(cache.type)) return {};
    if (cache.type == GGML_TYPE_F32) return ops::CacheType::kF32;
    if (cache.type == GGML_TYPE_F16) return ops::CacheType::kF16;
    if (cache.type == GGML_TYPE_Q8_0) return ops::CacheType::kQ8Zero;
    return {};
  }

  template <class T>
  static T* part_of(const ggml_tensor* tensor, int64_t index) {
    if (tensor == nullptr || tensor->data == nullptr) return nullptr;
    return reinterpret_cast<T*>(static_cast<std::byte*>(tensor->data) + index * tensor->nb[3]);
  }

  static AttentionTasks tasks_of(const ggml_tensor* node, int64_t sequence, int threads) {
    const ggml_tensor* queries = node->src[0];
    const ggml_tensor* mask = node->src[3];
    const auto rows_of = [&](const ggml_tensor* cache) {
      return ops::CacheRows{
          part_of<const std::byte>(cache, sequence / (node->ne[3] / cache->ne[3])),
          *type_of(*cache), cache->ne[0], static_cast<int64_t>(cache->nb[1]),
          static_cast<int64_t>(cache->nb[2])};
    };
    const auto floats = [](size_t bytes) { return static_cast<int64_t>(bytes / sizeof(float)); };
    return {
        {.keys = rows_of(node->src[1]),
         .values = rows_of(node->src[2]),
         .key_count = node->src[1]->ne[1],
         .kv_heads = node->src[1]->ne[2],
         .heads = queries->ne[2],
         .tokens = queries->ne[1],
         .scale = std::bit_cast<float>(node->op_params[kScale]),
         .queries = {part_of<const float>(queries, sequence), floats(queries->nb[1]),
                     floats(queries->nb[2])},
         .out = {part_of<float>(node, sequence), floats(node->nb[2]), floats(node->nb[1])},
         .mask = mask != nullptr ? part_of<const uint16_t>(mask, sequence % mask->ne[3]) : nullptr,
         .mask_stride = mask != nullptr ? static_cast<int64_t>(mask->nb[1] / sizeof(uint16_t)) : 0,
         .sinks = part_of<const float>(node->src[4], 0)},
        static_cast<int>(sizes::divide_up<int64_t>(threads, node->ne[3]))};
  }

  ops::Attend attend_;
  void (*barrier_)(ggml_threadpool*);
};

}  // namespace tb::plugin
