// What module.cpp does differently in ggml and llama.cpp. ik_graphs.h is its counterpart.
#pragma once

#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>

#include <cstdio>
#include <cstring>

#include "interface.h"

namespace tb::shim::flavour {

inline void start() {
  ggml_log_set(
      [](ggml_log_level level, const char* text, void* /*unused*/) {
        if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
      },
      nullptr);
  ggml_cpu_init();  // until then, every dot product is 0
}

inline const ggml_type_traits_cpu& traits(ggml_type type) {
  return *ggml_get_type_traits_cpu(type);
}

inline Library::Decoder decoder(ggml_type type) { return ggml_get_type_traits(type)->to_float; }

inline TypeInfo type_info(ggml_type type) {
  const ggml_type_traits& common = *ggml_get_type_traits(type);
  return {common.type_name, static_cast<int>(common.blck_size), static_cast<int>(common.type_size),
          0, traits(type).vec_dot != nullptr ? traits(type).vec_dot_type : -1};
}

// The question that llama.cpp asks of each buffer type when it loads a model.
inline bool takes(ggml_backend_dev_t cpu, ggml_backend_buffer_type_t type, ggml_context* context,
                  ggml_tensor* weights) {
  constexpr int64_t kTokens = 512;
  ggml_tensor* input =
      ggml_new_tensor_3d(context, GGML_TYPE_F32, weights->ne[0], weights->ne[2] > 1 ? 1 : kTokens,
                         weights->ne[2] > 1 ? kTokens : 1);
  const ggml_tensor* product =
      weights->ne[2] > 1 ? ggml_mul_mat_id(context, weights, input,
                                           ggml_new_tensor_2d(context, GGML_TYPE_I32, 1, kTokens))
                         : ggml_mul_mat(context, weights, input);
  weights->buffer = ggml_backend_buft_alloc_buffer(type, 0);
  const bool supported = ggml_backend_dev_supports_op(cpu, product);
  ggml_backend_buffer_free(weights->buffer);
  weights->buffer = nullptr;
  return supported;
}

// Moves the tensor into the first of the CPU's extra buffer types that takes it, and returns the
// path's name; null if none does. The tensor's buffer is then the caller's to free.
inline const char* repack(ggml_context* context, ggml_tensor* weights, Memory& memory) {
  ggml_backend_reg_t backend = ggml_backend_cpu_reg();
  ggml_backend_dev_t cpu = ggml_backend_reg_dev_get(backend, 0);
  const auto extra_types = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(backend, "ggml_backend_dev_get_extra_bufts"));
  if (extra_types == nullptr) return nullptr;
  for (auto* type = extra_types(cpu); type != nullptr && *type != nullptr; ++type) {
    if (!takes(cpu, *type, context, weights)) continue;
    const void* plain = weights->data;
    const size_t bytes = ggml_backend_buft_get_alloc_size(*type, weights);
    ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(*type, bytes);
    weights->data = nullptr;
    ggml_backend_tensor_alloc(buffer, weights, ggml_backend_buffer_get_base(buffer));
    weights->data = memory.allocate(bytes);  // the buffer's own pages are never touched
    memory.before_repacking();
    ggml_backend_tensor_set(weights, plain, 0, ggml_nbytes(weights));
    const char* name = ggml_backend_buft_name(*type);
    return std::strcmp(name, "CPU_REPACK") == 0 ? "repacked" : name;
  }
  return nullptr;
}

// As llama-bench keeps one: without it, a build that lacks OpenMP starts threads for every graph.
inline ggml_threadpool* thread_pool(int threads) {
  static ggml_threadpool* pool = nullptr;
  static int size = 0;
  if (size != threads) {
    if (pool != nullptr) ggml_threadpool_free(pool);
    ggml_threadpool_params parameters = ggml_threadpool_params_default(threads);
    pool = ggml_threadpool_new(&parameters);
    size = threads;
  }
  return pool;
}

inline ggml_cplan plan(ggml_cgraph* graph, int threads) {
  return ggml_graph_plan(graph, threads, thread_pool(threads));
}

inline void compute(ggml_cgraph* graph, ggml_cplan& plan) {
  plan.threadpool = thread_pool(plan.n_threads);
  ggml_graph_compute(graph, &plan);
}

// silu(gate x input) * (up x input). `nodes` is module.cpp's builder.
template <class Nodes, class Tensor>
ggml_tensor* gated(Nodes& nodes, Tensor* gate, Tensor* up, Tensor* input) {
  Tensor* gates = nodes.product(gate, input);
  Tensor* values = nodes.product(up, input);
  if constexpr (requires { ggml_swiglu_split(nodes.context(), gates, values); }) {
    return nodes.place(ggml_swiglu_split(nodes.context(), gates, values));
  } else {
    return ggml_mul_inplace(nodes.context(), ggml_silu_inplace(nodes.context(), gates), values);
  }
}

}  // namespace tb::shim::flavour
