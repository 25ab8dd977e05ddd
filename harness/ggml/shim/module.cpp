// A ggml build behind interface.h. It is compiled when the build is first named, against that
// build's own headers.
#include <dlfcn.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "interface.h"
#include "plain_abort.h"
#include "usual_nodes.h"

#ifdef TB_IK_LLAMA
#include "ik_graphs.h"
#else
#include "mainline_graphs.h"
#endif

namespace tb::shim {
namespace {

using Context = std::unique_ptr<ggml_context, decltype(&ggml_free)>;

// Holds descriptions of tensors, and no data.
Context new_context(size_t tensors) {
  return {ggml_init({.mem_size = tensors * ggml_tensor_overhead() + ggml_graph_overhead(),
                     .mem_buffer = nullptr,
                     .no_alloc = true}),
          ggml_free};
}

class LoadedWeights final : public Weights {
 public:
  LoadedWeights(const Matrices& plain, bool repack, Memory& memory) {
    const Context context = new_context(32);
    ggml_tensor* tensor = ggml_new_tensor_3d(context.get(), static_cast<ggml_type>(plain.type),
                                             plain.k, plain.rows, plain.count);
    tensor->data = const_cast<void*>(plain.data);
    if (repack) path_ = flavour::repack(context.get(), tensor, memory);
    tensor_ = *tensor;
  }

  ~LoadedWeights() override { ggml_backend_buffer_free(tensor_.buffer); }
  LoadedWeights(const LoadedWeights&) = delete;
  LoadedWeights& operator=(const LoadedWeights&) = delete;

  [[nodiscard]] const char* path() const override { return path_ != nullptr ? path_ : "plain"; }
  [[nodiscard]] const void* data() const override { return tensor_.data; }
  [[nodiscard]] size_t stride() const override { return tensor_.nb[2]; }

  static const ggml_tensor& tensor_of(const Weights& weights) {
    return static_cast<const LoadedWeights&>(weights).tensor_;
  }

 private:
  ggml_tensor tensor_{};
  const char* path_ = nullptr;
};

// A graph whose weights, input and output are pointed at each call's own, so nothing is copied.
class Nodes final : public Graph {
 public:
  Nodes(const Weights* const* weights, int count, const Batch& batch, Memory& memory)
      : context_(new_context(32 + 2 * batch.used)), memory_(memory) {
    for (int i = 0; i < count; ++i) {
      weights_.push_back(ggml_new_tensor_1d(context(), GGML_TYPE_F32, 1));
      *weights_.back() = LoadedWeights::tensor_of(*weights[i]);
    }
    const int64_t k = weights_[0]->ne[0];
    if (weights_[0]->ne[2] == 1) {
      input_ = ggml_new_tensor_2d(context(), GGML_TYPE_F32, k, batch.tokens);
    } else {
      input_ = ggml_new_tensor_3d(context(), GGML_TYPE_F32, k, 1, batch.tokens);
      ids_ = ggml_new_tensor_2d(context(), GGML_TYPE_I32, batch.used, batch.tokens);
      shares_ = ggml_new_tensor_3d(context(), GGML_TYPE_F32, 1, batch.used, batch.tokens);
    }
    result_ = count == 1 ? product(weights_[0], input_) : expert_block();
    graph_ = ggml_new_graph(context());
    ggml_build_forward_expand(graph_, result_);
    plan_ = flavour::plan(graph_, batch.threads);
    plan_.work_data = static_cast<uint8_t*>(memory_.allocate(plan_.work_size + 1));
  }

  void run(const Call& call) override {
    for (size_t i = 0; i < weights_.size(); ++i)
      weights_[i]->data = LoadedWeights::tensor_of(*call.weights[i]).data;
    point(input_, call.input);
    point(ids_, call.ids);
    point(shares_, call.shares);
    point(residual_, call.out);
    point(result_, call.out);
    flavour::compute(graph_, plan_);
  }

  [[nodiscard]] const float* gated() const override { return static_cast<float*>(gated_->data); }

  [[nodiscard]] ggml_context* context() const { return context_.get(); }
  [[nodiscard]] ggml_tensor* ids() const { return ids_; }

  ggml_tensor* place(ggml_tensor* node) {
    node->data = memory_.allocate(ggml_nbytes(node));
    return node;
  }

  ggml_tensor* product(ggml_tensor* weights, ggml_tensor* input) {
    return place(ids_ != nullptr ? ggml_mul_mat_id(context(), weights, input, ids_)
                                 : ggml_mul_mat(context(), weights, input));
  }

  // Over the experts that each token used. Later versions of ik_llama.cpp have an op for it.
  template <class Tensor>
  ggml_tensor* weighted_sum(Tensor* results, Tensor* shares) {
    if constexpr (requires { ggml_mul_multi_add(context(), results, shares); })
      return place(ggml_mul_multi_add(context(), results, shares));
    ggml_tensor* weighted = ggml_mul_inplace(context(), results, shares);
    const auto of_choice = [&](int64_t i) {
      return ggml_view_2d(context(), weighted, weighted->ne[0], weighted->ne[2], weighted->nb[2],
                          i * weighted->nb[1]);
    };
    ggml_tensor* sum = of_choice(0);
    for (int64_t i = 1; i < weighted->ne[1]; ++i) {
      sum = i == 1 ? place(ggml_add(context(), sum, of_choice(i)))
                   : ggml_add_inplace(context(), sum, of_choice(i));
    }
    return sum;
  }

 private:
  static void point(ggml_tensor* tensor, const void* data) {
    if (tensor != nullptr) tensor->data = const_cast<void*>(data);
  }

  ggml_tensor* expert_block() {
    gated_ = flavour::gated(*this, weights_[0], weights_[1], input_);
    ggml_tensor* result = product(weights_[2], gated_);
    if (ids_ != nullptr) result = weighted_sum(result, shares_);
    residual_ = ggml_new_tensor_2d(context(), GGML_TYPE_F32, result->ne[0], result->ne[1]);
    return ggml_add(context(), result, residual_);
  }

  Context context_;
  Memory& memory_;
  std::vector<ggml_tensor*> weights_;
  ggml_tensor* input_ = nullptr;
  ggml_tensor* ids_ = nullptr;
  ggml_tensor* shares_ = nullptr;
  ggml_tensor* gated_ = nullptr;
  ggml_tensor* residual_ = nullptr;
  ggml_tensor* result_ = nullptr;
  ggml_cgraph* graph_ = nullptr;
  ggml_cplan plan_{};
};

class OneNode final : public SingleOp {
 public:
  OneNode(ggml_op op, const Node& node, void* const* sources, void* result, int threads,
          Memory& memory) {
    ggml_tensor* tensor = place(node.result, result);
    tensor->op = op;
    std::memcpy(tensor->op_params, node.parameters, sizeof tensor->op_params);
    for (int i = 0; i < GGML_MAX_SRC; ++i) {
      if (node.sources[i].type >= 0) tensor->src[i] = place(node.sources[i], sources[i]);
    }
    ggml_build_forward_expand(graph_, tensor);
    plan_ = flavour::plan(graph_, threads);
    plan_.n_threads = threads;  // as in a whole graph, where other nodes need them all
    plan_.work_data = static_cast<uint8_t*>(memory.allocate(plan_.work_size + 1));
  }

  void run() override { flavour::compute(graph_, plan_); }

 private:
  ggml_tensor* place(const Operand& operand, void* data) {
    ggml_tensor* tensor =
        ggml_new_tensor(context_.get(), static_cast<ggml_type>(operand.type), 4, operand.sizes);
    std::ranges::copy(operand.strides, tensor->nb);
    tensor->data = data;
    return tensor;
  }

  Context context_ = new_context(kMostSources + 1);
  ggml_cgraph* graph_ = ggml_new_graph(context_.get());
  ggml_cplan plan_{};
};

// Later versions of ik_llama.cpp take one more argument.
template <class... Arguments>
void quantize_chunk(Arguments... arguments) {
  if constexpr (requires { ggml_quantize_chunk(arguments...); }) {
    ggml_quantize_chunk(arguments...);
  } else {
    ggml_quantize_chunk(arguments..., nullptr);
  }
}

class Build final : public Library {
 public:
  // dlsym searches its caller's namespace, so this must not become a tail call.
  [[nodiscard]] void* function(const char* name) const override {
    void* volatile address = dlsym(RTLD_DEFAULT, name);
    return address;
  }

  [[nodiscard]] const void* code() const override {
    return reinterpret_cast<const void*>(ggml_graph_plan);  // a patch may move any kernel out
  }

  [[nodiscard]] int type_count() const override { return GGML_TYPE_COUNT; }

  [[nodiscard]] TypeInfo type_info(int type) const override {
    return flavour::type_info(static_cast<ggml_type>(type));
  }

  void quantize_weights(const float* values, const Matrices& out) const override {
    const std::vector<float> importance(out.k, 1);
    quantize_chunk(static_cast<ggml_type>(out.type), values, const_cast<void*>(out.data),
                   int64_t{0}, out.rows, out.k, importance.data());
  }

  [[nodiscard]] Decoder decoder(int type) const override {
    return flavour::decoder(static_cast<ggml_type>(type));
  }

  [[nodiscard]] size_t activation_bytes(int type, int64_t k) const override {
    return ggml_row_size(traits(type).vec_dot_type, k);
  }

  void quantize(int type, const float* values, void* row, int64_t k) const override {
    if (traits(type).vec_dot_type == GGML_TYPE_F32) {
      std::memcpy(row, values, k * sizeof(float));
    } else {
      traits(traits(type).vec_dot_type).from_float(values, row, k);
    }
  }

  // 16 rows for each token in turn, as MUL_MAT goes. With Arm's i8mm a call takes two rows and two
  // tokens, if both come in pairs.
  void dot(const Matrices& weights, const void* activations, int64_t tokens,
           float* out) const override {
#ifdef TB_IK_LLAMA
    if (flavour::multiply(weights, activations, tokens, out)) return;
#endif
    const ggml_vec_dot_t vec_dot = traits(weights.type).vec_dot;
    const size_t row_bytes = ggml_row_size(static_cast<ggml_type>(weights.type), weights.k);
    const size_t token_bytes = activation_bytes(weights.type, weights.k);
    const bool paired = traits(weights.type).nrows == 2 && weights.rows % 2 == 0 && tokens % 2 == 0;
    const int each = paired ? 2 : 1;
    for (int64_t first = 0; first < weights.rows; first += 16) {
      for (int64_t t = 0; t < tokens; t += each) {
        for (int64_t r = first; r < std::min(first + 16, weights.rows); r += each) {
          vec_dot(static_cast<int>(weights.k), out + t * weights.rows + r, weights.rows,
                  static_cast<const char*>(weights.data) + r * row_bytes, row_bytes,
                  static_cast<const char*>(activations) + t * token_bytes, token_bytes, each);
        }
      }
    }
  }

  Weights* load(const Matrices& plain, bool repack, Memory& memory) override {
    return new LoadedWeights(plain, repack, memory);
  }

  Graph* graph(const Weights* const* weights, int count, const Batch& batch,
               Memory& memory) override {
    return new Nodes(weights, count, batch, memory);
  }

  SingleOp* single_op(const Node& node, void* const* sources, void* result, int threads,
                      Memory& memory) override {
    for (int number = 0; number < GGML_OP_COUNT; ++number) {
      const auto op = static_cast<ggml_op>(number);
      if (std::strcmp(ggml_op_name(op), node.op) == 0)
        return new OneNode(op, node, sources, result, threads, memory);
    }
    return nullptr;
  }

  int usual_nodes(int family, int64_t tokens, int64_t depth, Node* nodes) const override {
    const Context context = new_context(256);
    const std::vector<Node> made = UsualNodes<>(context.get(), tokens, depth).make(family);
    return static_cast<int>(std::ranges::copy(made, nodes).out - nodes);
  }

  void start_threads(int threads) override {
    ggml_cplan plan = flavour::plan(empty_graph_, threads);
    plan.n_threads = threads;  // a plan takes no more threads than its nodes can use
    flavour::compute(empty_graph_, plan);
  }

 private:
  static auto traits(int type) -> decltype(flavour::traits(GGML_TYPE_F32)) {
    return flavour::traits(static_cast<ggml_type>(type));
  }

  Context context_ = new_context(1);
  ggml_cgraph* empty_graph_ = ggml_new_graph(context_.get());
};

}  // namespace
}  // namespace tb::shim

tb::shim::Library* tierbench_ggml() {
  tb::shim::flavour::start();
  return new tb::shim::Build();
}
