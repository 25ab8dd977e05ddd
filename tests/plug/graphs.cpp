// Uses weights in every way that llama.cpp's models do, on two contexts at once, in the CPU's first
// extra buffer type and in plain memory. Prints each use with the relative difference of its
// results.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int64_t kK = 256;
constexpr int64_t kRows = 600;
constexpr int64_t kMatrices = 6;

struct Weights {
  ggml_tensor* dense;
  ggml_tensor* stacked;
};

std::vector<float> normal_values(int64_t count) {
  std::mt19937 random(count);
  std::vector<float> values(count);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  return values;
}

Weights load(ggml_backend_buffer_type_t type) {
  ggml_context* context = ggml_init({1 << 16, nullptr, true});
  const Weights weights{ggml_new_tensor_2d(context, GGML_TYPE_Q4_K, kK, kRows),
                        ggml_new_tensor_3d(context, GGML_TYPE_Q8_0, kK, 40, kMatrices)};
  ggml_backend_buffer_set_usage(ggml_backend_alloc_ctx_tensors_from_buft(context, type),
                                GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  for (ggml_tensor* tensor : {weights.dense, weights.stacked}) {
    std::vector<char> blocks(ggml_nbytes(tensor));
    ggml_quantize_chunk(tensor->type, normal_values(ggml_nelements(tensor)).data(), blocks.data(),
                        0, ggml_nrows(tensor), kK, nullptr);
    ggml_backend_tensor_set(tensor, blocks.data(), 0, blocks.size());
  }
  return weights;
}

ggml_tensor* input(ggml_context* context, int64_t rows, int64_t planes = 1) {
  ggml_tensor* tensor = ggml_new_tensor_3d(context, GGML_TYPE_F32, kK, rows, planes);
  std::memcpy(tensor->data, normal_values(ggml_nelements(tensor)).data(), ggml_nbytes(tensor));
  return tensor;
}

// Three choices for each token. With a step of 0 they are all the same.
ggml_tensor* ids(ggml_context* context, int64_t tokens, int step) {
  ggml_tensor* tensor = ggml_new_tensor_2d(context, GGML_TYPE_I32, 3, tokens);
  for (int i = 0; i < 3 * tokens; ++i)
    static_cast<int32_t*>(tensor->data)[i] = static_cast<int32_t>((i / 3 + i * step) % kMatrices);
  return tensor;
}

using Use = std::function<ggml_tensor*(ggml_context*, const Weights&)>;

std::map<std::string, Use> uses() {
  std::map<std::string, Use> all;
  for (const int64_t tokens : {1, 2, 37}) {
    const auto add = [&](const std::string& name, Use use) {
      all[name + "-" + std::to_string(tokens)] = std::move(use);
    };
    add("dense", [=](auto* c, auto& w) { return ggml_mul_mat(c, w.dense, input(c, tokens)); });
    add("sequences",
        [=](auto* c, auto& w) { return ggml_mul_mat(c, w.dense, input(c, tokens, 3)); });
    add("heads", [=](auto* c, auto& w) {
      return ggml_mul_mat(c, w.stacked,
                          ggml_permute(c, input(c, 2 * kMatrices, tokens), 0, 2, 1, 3));
    });
    add("experts", [=](auto* c, auto& w) {
      return ggml_mul_mat_id(c, w.stacked, input(c, 1, tokens), ids(c, tokens, 1));
    });
    add("own-inputs", [=](auto* c, auto& w) {
      return ggml_mul_mat_id(c, w.stacked, input(c, 3, tokens), ids(c, tokens, 1));
    });
    add("view", [=](auto* c, auto& w) {
      const size_t row = w.dense->nb[1];
      return ggml_mul_mat(c, ggml_view_2d(c, w.dense, kK, 100, row, 7 * row), input(c, tokens));
    });
  }
  all["one-expert-thrice"] = [](auto* c, auto& w) {
    return ggml_mul_mat_id(c, w.stacked, input(c, 3, 1), ids(c, 1, 0));
  };
  all["lookup"] = [](auto* c, auto& w) { return ggml_get_rows(c, w.dense, ids(c, 1, 1)); };
  all["cast"] = [](auto* c, auto& w) { return ggml_cast(c, w.stacked, GGML_TYPE_F32); };
  return all;
}

std::vector<float> compute(const Use& use, const Weights& weights) {
  ggml_context* context = ggml_init({1 << 24, nullptr, false});
  ggml_tensor* result = use(context, weights);
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  ggml_graph_compute_with_ctx(context, graph, 3);
  const auto* first = static_cast<const float*>(result->data);
  std::vector<float> values(first, first + ggml_nelements(result));
  ggml_free(context);
  return values;
}

double difference(const std::vector<float>& expected, const std::vector<float>& values) {
  double worst = 0;
  double squares = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = std::fabs(values[i] - expected[i]);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
    squares += expected[i] * expected[i];
  }
  return worst / std::sqrt(squares / static_cast<double>(expected.size()));
}

}  // namespace

int main() {
  ggml_backend_reg_t cpu = ggml_backend_cpu_reg();
  const auto extra_types = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(cpu, "ggml_backend_dev_get_extra_bufts"));
  ggml_backend_buffer_type_t type = *extra_types(ggml_backend_reg_dev_get(cpu, 0));
  std::printf("%s\n", ggml_backend_buft_name(type));
  const Weights plain = load(ggml_backend_cpu_buffer_type());
  const Weights packed = load(type);
  const auto compare_all = [&] {
    for (const auto& [name, use] : uses())
      std::printf("%s %g\n", name.c_str(), difference(compute(use, plain), compute(use, packed)));
  };
  std::thread other(compare_all);
  compare_all();
  other.join();
}
