// What module.cpp does differently in ik_llama.cpp. mainline_graphs.h is its counterpart.
#pragma once

#include <ggml-backend.h>
#include <ggml.h>

#include <array>
#include <cstring>
#include <string_view>

#include "interface.h"

// Their headers are not installed.
extern "C" bool iqk_mul_mat(long rows, long tokens, long k, int weight_type, const void* weights,
                            long weight_stride, int activation_type, const void* activations,
                            long activation_stride, float* out, long out_stride, int thread,
                            int threads);
extern "C" void iqk_repack_tensor(ggml_tensor* tensor);

namespace tb::shim::flavour {

// The first context fills the tables that dot products need.
inline void start() { ggml_free(ggml_init({.mem_size = 1024})); }

inline const ggml_type_traits_t& traits(ggml_type type) {
  static const auto all = [] {
    std::array<ggml_type_traits_t, GGML_TYPE_COUNT> table{};
    for (int i = 0; i < GGML_TYPE_COUNT; ++i)
      table[i] = ggml_internal_get_type_traits(static_cast<ggml_type>(i));
    return table;
  }();
  return all[type];
}

inline Library::Decoder decoder(ggml_type type) { return traits(type).to_float; }

// Types such as q4_k_r4 interleave several rows, and only their names say so.
inline TypeInfo type_info(ggml_type type) {
  const ggml_type_traits_t& own = traits(type);
  const std::string_view name = own.type_name != nullptr ? own.type_name : "";
  const bool interleaved = name.ends_with("_r4") || name.ends_with("_r8") || name.ends_with("_r16");
  return {own.type_name, static_cast<int>(own.blck_size), static_cast<int>(own.type_size),
          static_cast<int>(own.row_meta_size),
          own.vec_dot != nullptr && !interleaved ? own.vec_dot_type : -1};
}

// Its graphs call this and not vec_dot, which for most formats cannot read its activations.
inline bool multiply(const Matrices& weights, const void* activations, int64_t tokens, float* out) {
  const auto type = static_cast<ggml_type>(weights.type);
  const ggml_type paired = traits(type).vec_dot_type;
  return iqk_mul_mat(weights.rows, tokens, weights.k, type, weights.data,
                     static_cast<long>(ggml_row_size(type, weights.k)), paired, activations,
                     static_cast<long>(ggml_row_size(paired, weights.k)), out, weights.rows, 0, 1);
}

// What its option -rtr does. Returns the path's name; null if it has no other layout.
inline const char* repack(ggml_context* /*context*/, ggml_tensor* weights, Memory& memory) {
  ggml_tensor copy = *weights;
  copy.data =
      std::memcpy(memory.allocate(ggml_nbytes(weights)), weights->data, ggml_nbytes(weights));
  memory.before_repacking();
  iqk_repack_tensor(&copy);
  if (copy.type == weights->type) return nullptr;
  *weights = copy;
  return "repacked";
}

inline ggml_cplan plan(ggml_cgraph* graph, int threads) { return ggml_graph_plan(graph, threads); }

inline void compute(ggml_cgraph* graph, ggml_cplan& plan) { ggml_graph_compute(graph, &plan); }

// silu(gate x input) * (up x input), by the fused operations that its engine uses.
template <class Nodes, class Tensor>
ggml_tensor* gated(Nodes& nodes, Tensor* gate, Tensor* up, Tensor* input) {
  constexpr ggml_unary_op kSilu = GGML_UNARY_OP_SILU;
  if (nodes.ids() != nullptr)
    return nodes.place(ggml_moe_up_gate(nodes.context(), up, gate, input, nodes.ids(), kSilu));
  // For floats that function would add the nodes below, and those would get no memory.
  if constexpr (requires { ggml_fused_up_gate(nodes.context(), up, gate, input, kSilu); }) {
    if (ggml_is_quantized(up->type))
      return nodes.place(ggml_fused_up_gate(nodes.context(), up, gate, input, kSilu));
  }
  return nodes.place(ggml_fused_mul_unary(nodes.context(), nodes.product(gate, input),
                                          nodes.product(up, input), kSilu));
}

}  // namespace tb::shim::flavour
