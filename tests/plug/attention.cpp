// Computes FLASH_ATTN_EXT in every form that llama.cpp's models have, and the weighting of rows
// that the plug-in takes with it. Prints each form's name with its results.
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

namespace {

struct Form {
  const char* name;
  int64_t tokens = 1;
  ggml_type type = GGML_TYPE_F16;
  int64_t sequences = 1;
  int64_t key_size = 64;
  bool masked = true;
  bool sinks = false;
  float most_bias = 0;
  float cap = 0;
};

constexpr int64_t kKeys = 768;
constexpr int64_t kKvHeads = 2;
constexpr int64_t kHeads = 6;

ggml_tensor* random_tensor(ggml_context* context, ggml_type type, std::vector<int64_t> sizes) {
  ggml_tensor* tensor = ggml_new_tensor(context, type, 4, sizes.data());
  std::mt19937 random(ggml_used_mem(context));
  std::vector<float> values(ggml_nelements(tensor));
  for (float& value : values) value = std::normal_distribution<float>()(random);
  ggml_quantize_chunk(type, values.data(), tensor->data, 0, ggml_nrows(tensor), sizes[0], nullptr);
  return tensor;
}

// Stored by token and then by head, as an engine does.
ggml_tensor* by_head(ggml_context* context, ggml_type type, std::vector<int64_t> sizes) {
  return ggml_permute(context, random_tensor(context, type, std::move(sizes)), 0, 2, 1, 3);
}

// Each sequence has another length, and a window that hides its first keys.
ggml_tensor* mask_of(ggml_context* context, const Form& form) {
  ggml_tensor* mask =
      ggml_new_tensor_4d(context, GGML_TYPE_F16, kKeys, form.tokens, 1, form.sequences);
  for (int64_t i = 0; i < ggml_nelements(mask); ++i) {
    const int64_t last = 600 + i / kKeys % form.tokens - 250 * (i / kKeys / form.tokens);
    const bool seen = i % kKeys <= last && i % kKeys > last - 300;
    static_cast<ggml_fp16_t*>(mask->data)[i] = ggml_fp32_to_fp16(seen ? 0 : -INFINITY);
  }
  return mask;
}

void compute_and_print(const char* name, ggml_context* context, ggml_tensor* result) {
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  ggml_graph_compute_with_ctx(context, graph, 5);
  std::printf("%s", name);
  for (int i = 0; i < ggml_nelements(result); ++i) std::printf(" %.9g", ggml_get_f32_1d(result, i));
  std::printf("\n");
  ggml_free(context);
}

void print_results(const Form& form) {
  ggml_context* context = ggml_init({1 << 25, nullptr, false});
  const int64_t count = form.sequences;
  ggml_tensor* queries =
      by_head(context, GGML_TYPE_F32, {form.key_size, kHeads, form.tokens, count});
  ggml_tensor* keys = by_head(context, form.type, {form.key_size, kKvHeads, kKeys, count});
  ggml_tensor* values = by_head(context, form.type, {64, kKvHeads, kKeys, count});
  ggml_tensor* result = ggml_flash_attn_ext(context, queries, keys, values,
                                            form.masked ? mask_of(context, form) : nullptr, 0.2F,
                                            form.most_bias, form.cap);
  if (form.sinks) {
    ggml_tensor* sinks = ggml_new_tensor_1d(context, GGML_TYPE_F32, kHeads);
    for (int head = 0; head < kHeads; ++head)
      ggml_set_f32_1d(sinks, head, static_cast<float>(4 + head));
    ggml_flash_attn_ext_add_sinks(result, sinks);
  }
  compute_and_print(form.name, context, result);
}

// Three results for each of seven tokens, times weights of the shape given.
void print_weighted_rows(const char* name, int64_t length, std::vector<int64_t> weight_sizes) {
  ggml_context* context = ggml_init({1 << 22, nullptr, false});
  ggml_tensor* rows = random_tensor(context, GGML_TYPE_F32, {length, 3, 7, 1});
  ggml_tensor* weights = random_tensor(context, GGML_TYPE_F32, std::move(weight_sizes));
  compute_and_print(name, context, ggml_mul_inplace(context, rows, weights));
}

}  // namespace

int main() {
  // As llama.cpp does, which is when the plug-in loads.
  ggml_backend_reg_get_proc_address(ggml_backend_cpu_reg(), "ggml_backend_dev_get_extra_bufts");
  for (const Form& form :
       std::vector<Form>{{.name = "decode"},
                         {.name = "draft", .tokens = 3},
                         {.name = "prefill", .tokens = 70},
                         {.name = "q8_0-decode", .type = GGML_TYPE_Q8_0},
                         {.name = "q8_0-prefill", .tokens = 20, .type = GGML_TYPE_Q8_0},
                         {.name = "f32", .tokens = 2, .type = GGML_TYPE_F32},
                         {.name = "sequences-decode", .sequences = 2},
                         {.name = "sequences-prefill", .tokens = 9, .sequences = 3},
                         {.name = "wider-keys", .key_size = 192},
                         {.name = "unmasked", .tokens = 9, .key_size = 72, .masked = false},
                         {.name = "sinks-decode", .sinks = true},
                         {.name = "sinks-prefill", .tokens = 9, .sequences = 2, .sinks = true},
                         {.name = "left-q4_0", .type = GGML_TYPE_Q4_0},
                         {.name = "left-alibi", .most_bias = 8},
                         {.name = "left-capped", .cap = 2}})
    print_results(form);
  print_weighted_rows("weighted-rows", 64, {1, 3, 7, 1});
  print_weighted_rows("weighted-tokens", 64, {1, 1, 7, 1});
  print_weighted_rows("weighted-odd-rows", 6, {1, 3, 7, 1});
}
