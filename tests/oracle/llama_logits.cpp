// llama_logits MODEL OUT TOKEN...: llama.cpp's logits, a row of floats per token.
// One token per step, because builds with a BLAS multiply larger batches in floats.
#include <llama.h>

#include <cstdlib>
#include <fstream>

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  llama_backend_init();
  llama_model_params model_params = llama_model_default_params();
  model_params.n_gpu_layers = 0;
  llama_model* model = llama_model_load_from_file(argv[1], model_params);
  if (model == nullptr) return 1;

  llama_context_params params = llama_context_default_params();
  params.n_ctx = argc;
  params.n_threads = params.n_threads_batch = 1;
  params.type_k = params.type_v = GGML_TYPE_F32;
  params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  llama_context* context = llama_init_from_model(model, params);
  if (context == nullptr) return 1;

  const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
  std::ofstream out(argv[2], std::ios::binary);
  for (int i = 3; i < argc; ++i) {
    llama_token token = std::atoi(argv[i]);
    if (llama_decode(context, llama_batch_get_one(&token, 1)) != 0) return 1;
    out.write(reinterpret_cast<const char*>(llama_get_logits_ith(context, -1)),
              vocabulary * sizeof(float));
  }
  llama_free(context);
  llama_model_free(model);
  return out.flush() ? 0 : 1;
}
