// The ops of a typical model beside its products of weights, made by the build's own functions.
// An op that a version lacks is left out, which is why all of this is a template.
#pragma once

#include <ggml.h>

#include <map>
#include <vector>

#include "interface.h"
#include "node_description.h"

namespace tb::shim {

template <class Tensor = ggml_tensor>
class UsualNodes {
 public:
  UsualNodes(ggml_context* context, int64_t tokens, int64_t depth)
      : context_(context), tokens_(tokens), depth_(depth), cached_(GGML_PAD(depth + tokens, 256)) {}

  // Builds abort on operands that they do not expect, so each family is asked for alone.
  std::vector<Node> make(int family) {
    if (family == kAttentionFamily) add_attention();
    if (family == 1) add_elementwise();
    if (family == 2) add_copies();
    if (family == 3) add_state_space();
    if (family == 4) add_delta_net();
    return nodes_;
  }

 private:
  static constexpr int64_t kHidden = 2048;
  static constexpr int64_t kWidth = 8192;
  static constexpr int64_t kHead = 128;
  static constexpr int64_t kHeads = 16;
  static constexpr int64_t kKeyHeads = 4;

  Tensor* input(std::vector<int64_t> sizes, const Values& values = {},
                ggml_type type = GGML_TYPE_F32) {
    sizes.resize(4, 1);
    Tensor* tensor = ggml_new_tensor(context_, type, 4, sizes.data());
    values_[tensor] = values;
    return tensor;
  }

  Tensor* indices(int64_t count, int64_t first, ggml_type type = GGML_TYPE_I32) {
    return input({count}, {static_cast<double>(first), static_cast<double>(first + count - 1)},
                 type);
  }

  // Engines keep a token's heads together, and hand attention a view that is by head.
  Tensor* by_head(int64_t heads, int64_t tokens, ggml_type type) {
    return ggml_permute(context_, input({kHead, heads, tokens}, {}, type), 0, 2, 1, 3);
  }

  Tensor* mask(ggml_type type) {
    return input({cached_, GGML_PAD(tokens_, 64)}, {0, 0, 0, 0, depth_ + 1}, type);
  }

  void add(Tensor* tensor) {
    Node& node = nodes_.emplace_back(describe_node(tensor));
    for (int i = 0; i < GGML_MAX_SRC; ++i) {
      if (values_.contains(tensor->src[i])) node.sources[i].values = values_[tensor->src[i]];
    }
  }

  void add_attention() {
    const float scale = 1 / std::sqrt(float{kHead});
    Tensor* queries = by_head(kHeads, tokens_, GGML_TYPE_F32);
    for (const ggml_type type : {GGML_TYPE_F16, GGML_TYPE_Q8_0, GGML_TYPE_Q4_0}) {
      add(ggml_flash_attn_ext(context_, queries, by_head(kKeyHeads, cached_, type),
                              by_head(kKeyHeads, cached_, type), mask(GGML_TYPE_F16), scale, 0, 0));
    }
    add(ggml_mul_mat(context_, by_head(kKeyHeads, cached_, GGML_TYPE_F16), queries));
    add(ggml_soft_max_ext(context_, input({cached_, tokens_, kHeads}, {-40, 40, 0, 10}),
                          mask(GGML_TYPE_F32), scale, 0));
    for (const int mode : {0, 2}) {  // pairs of neighbours, and NeoX's
      add(ggml_rope_ext(context_, input({kHead, kHeads, tokens_}), indices(tokens_, depth_),
                        nullptr, kHead, mode, 8192, 10000, 1, 0, 1, 32, 1));
    }
  }

  void add_elementwise() {
    Tensor* hidden = input({kHidden, tokens_});
    Tensor* wide = input({kWidth, tokens_});
    add(ggml_rms_norm(context_, hidden, 1e-5F));
    add(ggml_norm(context_, hidden, 1e-5F));
    if constexpr (requires { ggml_l2_norm(context_, hidden, 0); })
      add(ggml_l2_norm(context_, hidden, 1e-5F));
    if constexpr (requires { ggml_swiglu_split(context_, wide, wide); }) {
      add(ggml_swiglu_split(context_, wide, wide));
      add(ggml_geglu_split(context_, wide, wide));
    }
    add(ggml_silu(context_, wide));
    add(ggml_gelu(context_, wide));
    add(ggml_sigmoid(context_, wide));
    add(ggml_add(context_, hidden, hidden));
    add(ggml_mul(context_, hidden, input({kHidden})));
    add(ggml_scale(context_, hidden, 0.5F));
    add(ggml_sum_rows(context_, hidden));
    add(ggml_argsort(context_, input({128, tokens_}), GGML_SORT_ORDER_DESC));
  }

  void add_copies() {
    Tensor* keys = input({kHead * kKeyHeads, tokens_});
    add(ggml_get_rows(context_, input({kHidden, 1024}), indices(tokens_, 0)));
    add(ggml_cont(context_, by_head(kHeads, tokens_, GGML_TYPE_F32)));
    add(ggml_concat(context_, keys, keys, 0));
    for (const ggml_type type : {GGML_TYPE_F16, GGML_TYPE_Q8_0}) {
      Tensor* cache = input({kHead * kKeyHeads, tokens_}, {}, type);
      add(ggml_cpy(context_, keys, cache));
      if constexpr (requires { ggml_set_rows(context_, cache, keys, keys); })
        add(ggml_set_rows(context_, cache, keys, indices(tokens_, 0, GGML_TYPE_I64)));
    }
  }

  // Mamba-2's.
  void add_state_space() {
    Tensor* window = input({3 + tokens_, kHidden});
    if constexpr (requires { ggml_ssm_conv(context_, window, window); }) {
      add(ggml_ssm_conv(context_, window, input({4, kHidden})));
      Tensor* state = input({kHead, 64, 32});
      Tensor* x = input({64, 32, tokens_});
      Tensor* step = input({32, tokens_});
      Tensor* decay = input({1, 32}, {-2, -0.1, -1, 0.4});
      Tensor* b = input({kHead, 1, tokens_});
      Tensor* ids = indices(1, 0);
      if constexpr (requires { ggml_ssm_scan(context_, state, x, step, decay, b, b, ids, 1); }) {
        add(ggml_ssm_scan(context_, state, x, step, decay, b, b, ids, 1));
      } else if constexpr (requires {
                             ggml_ssm_scan(context_, state, x, step, decay, b, b, ids);
                           }) {
        add(ggml_ssm_scan(context_, state, x, step, decay, b, b, ids));
      }
    }
  }

  void add_delta_net() {
    Tensor* k = input({kHead, kHeads, tokens_}, {-0.35, 0.35, 0, 0.088});  // of about unit length
    Tensor* v = input({kHead, kHeads, tokens_});
    Tensor* gate = input({1, kHeads, tokens_}, {-1, 0, -0.2, 0.1});
    Tensor* beta = input({1, kHeads, tokens_}, {0, 1, 0.5, 0.2});
    Tensor* state = input({kHead, kHead, kHeads});
    if constexpr (requires { ggml_gated_delta_net(context_, k, k, v, gate, beta, state, 1); }) {
      add(ggml_gated_delta_net(context_, k, k, v, gate, beta, state, 1));
    } else if constexpr (requires { ggml_gated_delta_net(context_, k, k, v, gate, beta, state); }) {
      add(ggml_gated_delta_net(context_, k, k, v, gate, beta, state));
    }
  }

  ggml_context* context_;
  int64_t tokens_;
  int64_t depth_;
  int64_t cached_;  // the length of the KV cache that attention reads
  std::map<const ggml_tensor*, Values> values_;
  std::vector<Node> nodes_;
};

}  // namespace tb::shim
