// Runs a build's own engine for the harness, with that build's defaults but on the CPU alone. It is
// compiled when first needed, against the build's own headers.
#include <fcntl.h>
#include <llama.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>

#include "engine_protocol.h"
#include "inspection.h"

namespace tb::shim {
namespace {

// The engine may print, so answers go to a descriptor of their own.
int answers = -1;
std::string errors;
std::string weights_path = "plain";

void answer(std::string line) {
  std::ranges::replace(line, '\n', ' ');
  dprintf(answers, "%s\n", line.c_str());
}

[[noreturn]] void give_up(const std::string& what) {
  answer(errors.empty() ? what : what + ": " + errors);
  std::_Exit(0);
}

void read_log(ggml_log_level level, const char* text, void* /*unused*/) {
  if (level == GGML_LOG_LEVEL_ERROR && errors.empty()) errors = text;
  const auto has = [&](const char* words) { return std::strstr(text, words) != nullptr; };
  if ((has("model buffer size") && (has("REPACK") || has("AMX") || has("KLEIDIAI"))) ||
      has("Repacked ")) {
    weights_path = "repacked";
  }
}

#ifdef TB_IK_LLAMA

void start_backends(const char* /*cpu_library*/) { llama_backend_init(); }

void choose_layout(llama_model_params& parameters, bool repack) {
  parameters.repack_tensors = repack;
}

void keep_threads(llama_context* /*context*/, int /*threads*/) {}

bool forget_from(llama_context* context, int32_t position) {
  if (position > 0) return llama_kv_cache_seq_rm(context, 0, position, -1);
  llama_kv_cache_clear(context);
  return true;
}

bool has_blas() { return ggml_cpu_has_blas() != 0; }

#else

void start_backends(const char* cpu_library) {
  if (*cpu_library != '\0' && ggml_backend_load(cpu_library) == nullptr)
    give_up("its CPU library does not load");
  llama_backend_init();
}

template <class Parameters>
void choose_layout(Parameters& parameters, bool repack) {
  static ggml_backend_dev_t no_gpu = nullptr;
  parameters.devices = &no_gpu;
  if constexpr (requires { parameters.use_extra_bufts; }) parameters.use_extra_bufts = repack;
}

// As llama-bench does: without a pool, a build that lacks OpenMP starts threads for every graph.
void keep_threads(llama_context* context, int threads) {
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

bool has_blas() { return ggml_backend_reg_by_name("BLAS") != nullptr; }

#endif

class Engine {
 public:
  explicit Engine(std::span<char*> arguments)
      : capacity_(std::stoi(arguments[kContextTokens])),
        vocabulary_(std::stoi(arguments[kVocabulary])),
        product_file_(arguments[kProductFile]),
        batch_(llama_batch_init(capacity_, 0, 1)) {
    void* shared =
        mmap(nullptr, sizeof(float) * capacity_ * (vocabulary_ + 1), PROT_READ | PROT_WRITE,
             MAP_SHARED, open(arguments[kSharedMemory], O_RDWR), 0);
    if (shared == MAP_FAILED) give_up("it cannot share memory with the harness");
    tokens_ = static_cast<int32_t*>(shared);
    logits_ = static_cast<float*>(shared) + capacity_;
    start_backends(arguments[kCpuLibrary]);
    open_context(load_model(arguments[kModelFile], std::stoi(arguments[kRepack]) != 0),
                 std::stoi(arguments[kThreads]));
  }

  void serve(const EngineRequest& request) {
    inspecting_ = request.inspect != 0;
    if (request.position != position_ && !forget_from(context_, request.position))
      give_up("it cannot take a recurrent state back to a depth");
    position_ = request.position + request.tokens;
    if (request.tokens == 0) return;
    const int32_t first_row = request.tokens - request.logit_rows;
    batch_.n_tokens = request.tokens;
    for (int32_t i = 0; i < request.tokens; ++i) {
      batch_.token[i] = tokens_[i];
      batch_.pos[i] = request.position + i;
      batch_.n_seq_id[i] = 1;
      batch_.seq_id[i][0] = 0;
      batch_.logits[i] = i >= first_row || i == request.tokens - 1 ? 1 : 0;
    }
    if (llama_decode(context_, batch_) != 0) give_up("llama_decode fails");
    llama_synchronize(context_);
    for (int32_t row = 0; row < request.logit_rows; ++row) {
      std::copy_n(llama_get_logits_ith(context_, first_row + row), vocabulary_,
                  logits_ + row * vocabulary_);
    }
  }

 private:
  // The scheduler asks of each node whether to stop after it, and calls again when it has.
  bool watch(const ggml_tensor* node, bool asking) const {
    if (asking) return inspecting_ && product_of(node).weights != nullptr;
    if (!write_product(product_file_, node)) give_up("there is no memory for its output check");
    answer(kProductLine);
    if (char go_on = 0; read(STDIN_FILENO, &go_on, 1) != 1) std::_Exit(0);
    return true;
  }

  [[nodiscard]] llama_model* load_model(const char* file, bool repack) const {
    llama_model_params parameters = llama_model_default_params();
    parameters.n_gpu_layers = 0;
    choose_layout(parameters, repack);
    llama_model* model = llama_model_load_from_file(file, parameters);
    if (model == nullptr) give_up("it cannot load the model");
    if (llama_vocab_n_tokens(llama_model_get_vocab(model)) != vocabulary_)
      give_up("its vocabulary is not the embedding table's");
    return model;
  }

  void open_context(llama_model* model, int threads) {
    llama_context_params parameters = llama_context_default_params();
    parameters.n_ctx = (capacity_ + kContextPadding - 1) / kContextPadding * kContextPadding;
    parameters.n_batch = parameters.n_ctx;
    parameters.n_threads = parameters.n_threads_batch = threads;
    // It returns a bool in llama.cpp, and an int in ik_llama.cpp.
    parameters.cb_eval = [](ggml_tensor* node, bool asking,
                            void* engine) -> decltype(parameters.cb_eval(nullptr, false, nullptr)) {
      return static_cast<Engine*>(engine)->watch(node, asking);
    };
    parameters.cb_eval_user_data = this;
    context_ = llama_init_from_model(model, parameters);
    if (context_ == nullptr) give_up("it cannot make a context");
    keep_threads(context_, threads);
  }

  int32_t capacity_;
  int64_t vocabulary_;
  const char* product_file_;
  bool inspecting_ = false;
  llama_batch batch_;
  int32_t* tokens_ = nullptr;
  float* logits_ = nullptr;
  llama_context* context_ = nullptr;
  int32_t position_ = 0;
};

int serve_requests(std::span<char*> arguments) {
  if (arguments.size() != kEngineArguments) return 2;
  answers = dup(STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  llama_log_set(read_log, nullptr);
  Engine engine(arguments);
  engine.serve({.tokens = 1});  // starts its threads
  engine.serve({});
  answer("ok " + weights_path + (has_blas() ? ", with BLAS" : ""));
  for (EngineRequest request; read(STDIN_FILENO, &request, sizeof request) == sizeof request;) {
    engine.serve(request);
    answer("ok");
  }
  return 0;
}

}  // namespace
}  // namespace tb::shim

int main(int count, char** arguments) {
  // The harness stops this process. If a group has a stopped member when its shell ends, the whole
  // group gets SIGHUP, so this leaves the campaign's.
  setpgid(0, 0);
  return tb::shim::serve_requests({arguments, static_cast<size_t>(count)});
}
