#include "ggml/products.h"

namespace tb {
namespace {

shim::Matrices matrices_of(const Tensor& tensor) {
  return {tensor.format->gguf_type, tensor.k, tensor.rows, tensor.count, tensor.data};
}

}  // namespace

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

void LayerGraph::add_layer(std::initializer_list<Tensor> tensors) {
  std::vector<const shim::Weights*>& layer = layers_.emplace_back();
  for (const Tensor& tensor : tensors)
    layer.push_back(
        owned_.emplace_back(library_.load(matrices_of(tensor), repack_, memory_)).get());
}

// NOLINTNEXTLINE(readability-non-const-parameter): the graph writes through it
void LayerGraph::run(size_t layer, const Routing& routing, const float* input, float* out) {
  if (routing.tokens() != tokens_) {
    tokens_ = routing.tokens();
    graph_.reset(library_.graph(layers_[0].data(), static_cast<int>(layers_[0].size()),
                                {tokens_, routing.used, threads_}, memory_));
  }
  graph_->run({layers_[layer].data(), input, routing.ids.data(), routing.weights.data(), out});
}

std::string LayerGraph::path() const {
  const std::string gate = layers_[0].front()->path();
  const std::string down = layers_[0].back()->path();
  return gate == down ? gate : gate + " and " + down;
}

}  // namespace tb
