#include "ggml/products.h"

#include <string>

namespace tb {

DotProduct::DotProduct(const shim::Library& library, const Tensor& weights,
                       std::span<const float> input, Arena& arena)
    : library_(library),
      weights_(matrices_of(weights)),
      matrix_bytes_(weights.matrix_bytes()),
      tokens_(std::ssize(input) / weights.k),
      input_(input),
      activations_(margins_.allocate(arena,
                                     tokens_ * library.activation_bytes(weights_.type, weights.k),
                                     "quantized activations")) {
  quantize(0, tokens_);
  const size_t results = tokens_ * weights.rows;
  out_ = {
      reinterpret_cast<float*>(margins_.allocate(arena, results * sizeof(float), "output").data()),
      results};
}

void DotProduct::quantize(int64_t begin, int64_t end) {
  const size_t row_bytes = activations_.size() / tokens_;
  for (int64_t t = begin; t < end; ++t)
    library_.quantize(weights_.type, &input_[t * weights_.k], &activations_[t * row_bytes],
                      weights_.k);
}

std::span<const float> DotProduct::run(int64_t matrix) {
  shim::Matrices one = weights_;
  one.data = static_cast<const std::byte*>(weights_.data) + matrix * matrix_bytes_;
  library_.dot(one, activations_.data(), tokens_, out_.data());
  return out_;
}

GraphProduct::GraphProduct(shim::Library& library, const Tensor& weights, const shim::Batch& batch,
                           bool repack, Arena& arena)
    : memory_(arena),
      weights_(library.load(matrices_of(weights), repack, memory_)),
      graph_(library.product(*weights_, batch, memory_)),
      out_(batch.tokens * batch.used * weights.rows) {}

std::span<const float> GraphProduct::run(const float* input, const Routing& routing) {
  const shim::Weights* weights = weights_.get();
  graph_->run({&weights, input, routing.ids.data(), routing.weights.data(), out_.data()});
  return out_;
}

void GraphBlocks::add_layer(const Tensor& gate, const Tensor& up, const Tensor& down) {
  for (const Tensor* tensor : {&gate, &up, &down}) {
    weights_.push_back(
        owned_.emplace_back(library_.load(matrices_of(*tensor), repack_, memory_)).get());
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the graph writes through it
void GraphBlocks::run(size_t layer, const Routing& routing, const float* input, float* out) {
  if (routing.tokens() != tokens_) {
    tokens_ = routing.tokens();
    graph_.reset(
        library_.expert_block(weights_.data(), {tokens_, routing.used, threads_}, memory_));
  }
  graph_->run({&weights_[3 * layer], input, routing.ids.data(), routing.weights.data(), out});
}

std::string GraphBlocks::path() const {
  const std::string gate = weights_[0]->path();
  const std::string down = weights_[2]->path();
  return gate == down ? gate : gate + " and " + down;
}

}  // namespace tb
