// A build's dot product and its graphs, on given operands.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ggml/nodes.h"
#include "ggml/runtime.h"
#include "model/margins.h"
#include "model/routing.h"
#include "model/tensor.h"

namespace tb {

// vec_dot, with the activations quantized beforehand by the build's own code.
class DotProduct {
 public:
  // `input` is a row of weights.k floats for each token, and outlives this.
  DotProduct(const shim::Library& library, const Tensor& weights, std::span<const float> input,
             Arena& arena);

  // By one of the tensor's matrices. The result has a row for each token.
  std::span<const float> run(int64_t matrix);

  // Quantizes these tokens of the input anew.
  void quantize(int64_t begin, int64_t end);

  [[nodiscard]] Bytes activations() const { return activations_; }
  [[nodiscard]] std::span<float> out() const { return out_; }
  [[nodiscard]] const Margins& margins() const { return margins_; }

 private:
  const shim::Library& library_;
  shim::Matrices weights_;
  size_t matrix_bytes_;
  int64_t tokens_;
  std::span<const float> input_;
  Margins margins_;
  Bytes activations_;
  std::span<float> out_;
};

// Layers of one shape, which share a graph: see shim::Library::graph.
class LayerGraph {
 public:
  LayerGraph(shim::Library& library, int threads, bool repack, Arena& arena,
             std::function<void()> before_repacking = {})
      : library_(library),
        threads_(threads),
        repack_(repack),
        memory_(arena, std::move(before_repacking)) {}

  // One tensor for a product; gate, up and down for an expert block.
  void add_layer(std::initializer_list<Tensor> tensors);

  // The graph is built anew when the count of tokens changes.
  void run(size_t layer, const Routing& routing, const float* input, float* out);

  // One matrix of the layer's tensor number `tensor`, as the build reads it.
  [[nodiscard]] std::span<const std::byte> matrix(size_t layer, size_t tensor,
                                                  int64_t expert) const {
    const shim::Weights& weights = *layers_[layer][tensor];
    return {static_cast<const std::byte*>(weights.data()) + expert * weights.stride(),
            weights.stride()};
  }

  [[nodiscard]] const float* gated() const { return graph_->gated(); }
  [[nodiscard]] const Margins& margins() const { return memory_.margins(); }

  // Of the first layer's matrices; several if they differ.
  [[nodiscard]] std::string path() const;

 private:
  shim::Library& library_;
  int threads_;
  bool repack_;
  BuildMemory memory_;
  std::vector<std::unique_ptr<shim::Weights>> owned_;
  std::vector<std::vector<const shim::Weights*>> layers_;
  std::unique_ptr<shim::Graph> graph_;
  int64_t tokens_ = 0;
};

}  // namespace tb
