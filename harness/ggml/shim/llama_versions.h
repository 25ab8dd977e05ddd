// What engine.cpp does differently in llama.cpp, in ik_llama.cpp, and in their older versions.
// A template may name what a version lacks.
#pragma once

#include <llama.h>

#include <algorithm>
#include <string>
#include <vector>

namespace tb::shim {

#ifdef TB_IK_LLAMA

inline bool load_backend(const char* /*library*/) { return true; }

inline void choose_layout(llama_model_params& parameters, bool repack) {
  parameters.repack_tensors = repack;
}

// With no layer on a GPU it would still send large batches there.
inline void stay_on_the_cpu(llama_context* context, int /*threads*/) {
  constexpr int kEveryOp = -1;
  llama_set_offload_policy(context, kEveryOp, false);
}

inline bool forget_from(llama_context* context, int32_t position) {
  if (position > 0) return llama_kv_cache_seq_rm(context, 0, position, -1);
  llama_kv_cache_clear(context);
  return true;
}

inline bool has_blas() { return ggml_cpu_has_blas() != 0; }

inline const llama_model* vocabulary_of(const llama_model* model) { return model; }

inline int32_t vocabulary_size(const llama_model* model) { return llama_n_vocab(model); }

#else

inline bool load_backend(const char* library) {
  return *library == '\0' || ggml_backend_load(library) != nullptr;
}

template <class Parameters>
void choose_layout(Parameters& parameters, bool repack) {
  static ggml_backend_dev_t no_gpu = nullptr;
  parameters.devices = &no_gpu;
  if constexpr (requires { parameters.use_extra_bufts; }) parameters.use_extra_bufts = repack;
}

// As llama-bench does: without a pool, a build that lacks OpenMP starts threads for every graph.
inline void stay_on_the_cpu(llama_context* context, int threads) {
  const auto new_pool = reinterpret_cast<decltype(&ggml_threadpool_new)>(
      ggml_backend_reg_get_proc_address(ggml_backend_reg_by_name("CPU"), "ggml_threadpool_new"));
  ggml_threadpool_params parameters = ggml_threadpool_params_default(threads);
  if (new_pool != nullptr) llama_attach_threadpool(context, new_pool(&parameters), nullptr);
}

template <class Context>
bool forget_from(Context* context, int32_t position) {
  if constexpr (requires { llama_get_memory(context); }) {
    return llama_memory_seq_rm(llama_get_memory(context), 0, position, -1);
  } else {
    return llama_kv_self_seq_rm(context, 0, position, -1);
  }
}

inline bool has_blas() { return ggml_backend_reg_by_name("BLAS") != nullptr; }

inline const llama_vocab* vocabulary_of(const llama_model* model) {
  return llama_model_get_vocab(model);
}

inline int32_t vocabulary_size(const llama_model* model) {
  return llama_vocab_n_tokens(vocabulary_of(model));
}

#endif

template <class Parameters>
llama_model* open_model(const char* file, Parameters parameters) {
  if constexpr (requires { llama_model_load_from_file(file, parameters); }) {
    return llama_model_load_from_file(file, parameters);
  } else {
    return llama_load_model_from_file(file, parameters);
  }
}

template <class Parameters>
llama_context* open_context(llama_model* model, Parameters parameters) {
  if constexpr (requires { llama_init_from_model(model, parameters); }) {
    return llama_init_from_model(model, parameters);
  } else {
    return llama_new_context_with_model(model, parameters);
  }
}

// `special` adds the tokens that begin a context.
inline std::vector<llama_token> tokenize(const llama_model* model, const std::string& text,
                                         bool special) {
  const auto into = [&](std::vector<llama_token>& tokens) {
    return llama_tokenize(vocabulary_of(model), text.data(), static_cast<int32_t>(text.size()),
                          tokens.data(), static_cast<int32_t>(tokens.size()), special, false);
  };
  std::vector<llama_token> tokens;
  tokens.resize(-into(tokens));  // without room it says how much it needs
  into(tokens);
  return tokens;
}

inline bool set_type(ggml_type& field, const std::string& name) {
  for (const ggml_type type :
       {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16, GGML_TYPE_Q8_0, GGML_TYPE_Q4_0,
        GGML_TYPE_Q4_1, GGML_TYPE_Q5_0, GGML_TYPE_Q5_1, GGML_TYPE_IQ4_NL}) {
    if (name == ggml_type_name(type)) field = type;
  }
  return name == ggml_type_name(field);
}

// False if this version has no such option. The harness has checked the value.
template <class Parameters>
bool set_option(Parameters& parameters, const std::string& name, const std::string& value) {
  if (name == "type_k") return set_type(parameters.type_k, value);
  if (name == "type_v") return set_type(parameters.type_v, value);
  const int number = value == "auto" ? -1 : std::stoi(value);
  const auto set = [&]<class Field>(Field& field) {
    field = static_cast<Field>(number);
    return true;
  };
  if (name == "n_batch") return set(parameters.n_batch);
  if (name == "n_ubatch") return set(parameters.n_ubatch);
  if constexpr (requires { parameters.swa_full; }) {
    if (name == "swa_full") return set(parameters.swa_full);
  }
  if (name != "flash_attn") return false;
  if constexpr (requires { parameters.flash_attn_type; }) {
    return set(parameters.flash_attn_type);
  } else {
    return number < 0 || set(parameters.flash_attn);
  }
}

}  // namespace tb::shim
