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
#include <fstream>
#include <span>
#include <sstream>
#include <string>

#include "engine_protocol.h"
#include "inspection.h"
#include "llama_versions.h"
#include "node_timer.h"
#include "plain_abort.h"

namespace tb::shim {
namespace {

// The engine may print, so answers go to a descriptor of their own.
int answers = -1;
std::string errors;
std::string weights_path = "plain";
bool is_plugged = false;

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
  const bool names_a_buffer = has("model buffer size");
  if (names_a_buffer && has(TB_PLUG_BUFFER)) is_plugged = true;
  if ((names_a_buffer && (has("REPACK") || has("AMX") || has("KLEIDIAI"))) || has("Repacked "))
    weights_path = "repacked";
}

template <class Entry>
void write_report(const char* path, const std::vector<Entry>& entries) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(Entry));
  if (!file.flush()) give_up("there is no memory for its report");
}

class Engine {
 public:
  explicit Engine(std::span<char*> arguments)
      : capacity_(std::stoi(arguments[kContextTokens])),
        vocabulary_(std::stoi(arguments[kVocabulary])),
        report_file_(arguments[kReportFile]),
        batch_(llama_batch_init(capacity_, 0, 1)) {
    void* shared =
        mmap(nullptr, sizeof(float) * capacity_ * (vocabulary_ + 1), PROT_READ | PROT_WRITE,
             MAP_SHARED, open(arguments[kSharedMemory], O_RDWR), 0);
    if (shared == MAP_FAILED) give_up("it cannot share memory with the harness");
    tokens_ = static_cast<int32_t*>(shared);
    logits_ = static_cast<float*>(shared) + capacity_;
    if (!load_backend(arguments[kCpuLibrary])) give_up("its CPU library does not load");
    if (!load_backend(arguments[kBlasLibrary])) give_up("its BLAS library does not load");
    llama_backend_init();
    start(load_model(arguments[kModelFile], std::stoi(arguments[kRepack]) != 0),
          std::stoi(arguments[kThreads]), arguments.subspan(kEngineArguments));
  }

  void serve(const EngineRequest& request) {
    watch_ = request.watch;
    if (request.position != position_ && !forget_from(context_, request.position))
      give_up("it cannot take a recurrent state back to a depth");
    position_ = request.position + request.tokens;
    timer_ = {};
    nodes_.clear();
    const auto most = static_cast<int32_t>(llama_n_batch(context_));
    for (int32_t first = 0; first < request.tokens; first += most)
      decode(request, first, std::min(first + most, request.tokens));
    if (watch_ == Watch::kTimes) write_report(report_file_, timer_.finish());
    if (watch_ == Watch::kNodes) write_report(report_file_, nodes_);
  }

  bool transfer_state(const EngineRequest& request) {
    std::ostringstream path;
    path << std::ifstream(report_file_).rdbuf();
    llama_token unused = 0;
    size_t count = 0;
    if (request.watch == Watch::kSaveState)
      return llama_state_seq_save_file(context_, path.str().c_str(), 0, &unused, 0) > 0;
    const bool loaded =
        llama_state_seq_load_file(context_, path.str().c_str(), 0, &unused, 0, &count) > 0;
    if (!loaded) forget_from(context_, 0);
    position_ = loaded ? request.tokens : 0;
    return loaded;
  }

 private:
  // One batch of the request's tokens.
  void decode(const EngineRequest& request, int32_t begin, int32_t end) {
    const int32_t first_row = request.tokens - request.logit_rows;
    batch_.n_tokens = end - begin;
    for (int32_t token = begin; token < end; ++token) {
      const int32_t i = token - begin;
      batch_.token[i] = tokens_[token];
      batch_.pos[i] = request.position + token;
      batch_.n_seq_id[i] = 1;
      batch_.seq_id[i][0] = 0;
      batch_.logits[i] = token >= first_row || token == end - 1 ? 1 : 0;
    }
    if (llama_decode(context_, batch_) != 0) give_up("llama_decode fails");
    llama_synchronize(context_);
    for (int32_t token = std::max(begin, first_row); token < end; ++token) {
      std::copy_n(llama_get_logits_ith(context_, token - begin), vocabulary_,
                  logits_ + (token - first_row) * vocabulary_);
    }
  }

  // The scheduler asks this before it computes a node.
  bool stops_after(const ggml_tensor* node) {
    if (watch_ == Watch::kNothing || is_skipped(node)) return false;
    if (watch_ == Watch::kProducts) return product_of(node).weights != nullptr;
    if (watch_ == Watch::kTimes) timer_.before_node();
    if (watch_ == Watch::kNodes && computes(node) && product_of(node).weights == nullptr)
      nodes_.push_back(describe_node(node));
    return true;
  }

  // Returns whether to go on.
  bool has_stopped_after(const ggml_tensor* node) {
    if (watch_ == Watch::kTimes) timer_.after_node(node);
    if (watch_ != Watch::kProducts) return true;
    if (!write_product(report_file_, node)) give_up("there is no memory for its output check");
    answer(kProductLine);
    if (char go_on = 0; read(STDIN_FILENO, &go_on, 1) != 1) std::_Exit(0);
    return true;
  }

  [[nodiscard]] llama_model* load_model(const char* file, bool repack) const {
    llama_model_params parameters = llama_model_default_params();
    parameters.n_gpu_layers = 0;
    choose_layout(parameters, repack);
    llama_model* model = open_model(file, parameters);
    if (model == nullptr) give_up("it cannot load the model");
    if (vocabulary_size(model) != vocabulary_)
      give_up("its vocabulary is not the embedding table's");
    return model;
  }

  void start(llama_model* model, int threads, std::span<char*> options) {
    llama_context_params parameters = llama_context_default_params();
    parameters.n_ctx = (capacity_ + kContextPadding - 1) / kContextPadding * kContextPadding;
    parameters.n_threads = parameters.n_threads_batch = threads;
    set_option(parameters, "swa_full", "0");  // llama-bench's default, and not the library's
    for (size_t i = 0; i + 1 < options.size(); i += 2) {
      if (!set_option(parameters, options[i], options[i + 1]))
        give_up(std::string("it has no option ") + options[i]);
    }
    // It returns a bool in llama.cpp, and an int in ik_llama.cpp.
    parameters.cb_eval = [](ggml_tensor* node, bool asking,
                            void* self) -> decltype(parameters.cb_eval(nullptr, false, nullptr)) {
      Engine& engine = *static_cast<Engine*>(self);
      return asking ? engine.stops_after(node) : engine.has_stopped_after(node);
    };
    parameters.cb_eval_user_data = this;
    context_ = open_context(model, parameters);
    if (context_ == nullptr) give_up("it cannot make a context");
    stay_on_the_cpu(context_, threads);
  }

  int32_t capacity_;
  int64_t vocabulary_;
  const char* report_file_;
  Watch watch_ = Watch::kNothing;
  NodeTimer timer_;
  std::vector<Node> nodes_;
  llama_batch batch_;
  int32_t* tokens_ = nullptr;
  float* logits_ = nullptr;
  llama_context* context_ = nullptr;
  int32_t position_ = 0;
};

int print_tokens(const char* model_file, const char* text_file) {
  llama_model_params parameters = llama_model_default_params();
  parameters.vocab_only = true;
  const llama_model* model = open_model(model_file, parameters);
  if (model == nullptr) give_up("it cannot load the model's vocabulary");
  std::ostringstream text;
  text << std::ifstream(text_file).rdbuf();
  for (const auto& tokens : {tokenize(model, "", true), tokenize(model, text.str(), false)}) {
    std::string line = "ok";
    for (const llama_token token : tokens) line.append(" ").append(std::to_string(token));
    answer(line);
  }
  return 0;
}

int serve_requests(std::span<char*> arguments) {
  answers = dup(STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  llama_log_set(read_log, nullptr);
  if (arguments.size() == 4 && std::strcmp(arguments[1], "tokenize") == 0)
    return print_tokens(arguments[2], arguments[3]);
  if (arguments.size() < kEngineArguments) return 2;
  Engine engine(arguments);
  answer("ok " + (is_plugged ? "plug-in" : weights_path) + (has_blas() ? ", with BLAS" : ""));
  engine.serve({.tokens = 1});  // starts its threads
  engine.serve({});
  answer("ok");
  for (EngineRequest request; read(STDIN_FILENO, &request, sizeof request) == sizeof request;) {
    if (request.watch == Watch::kSaveState || request.watch == Watch::kLoadState) {
      answer(engine.transfer_state(request) ? "ok" : "ok but it failed");
      continue;
    }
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
