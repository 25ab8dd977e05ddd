#include "ggml/engine_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "ggml/foreign_threads.h"
#include "machine/system_files.h"
#include "model/arm_fault.h"
#include "support/files.h"

namespace tb {

EngineProcess::EngineProcess(const GgmlBuild& build, EngineSetting setting)
    : setting_(std::move(setting)),
      shared_(sizeof(float) * setting_.context * (setting_.vocabulary + 1)) {
  std::vector<std::string> command(shim::kEngineArguments);
  command[0] = engine_program(build);
  command[shim::kModelFile] = setting_.model;
  command[shim::kSharedMemory] = shared_.path();
  command[shim::kReportFile] = report_.path();
  command[shim::kContextTokens] = std::to_string(setting_.context);
  command[shim::kVocabulary] = std::to_string(setting_.vocabulary);
  command[shim::kThreads] = std::to_string(setting_.cpus.size());
  command[shim::kRepack] = setting_.repack ? "1" : "0";
  command[shim::kCpuLibrary] = build.tree.loads_backends ? build.cpu_library() : "";
  command[shim::kBlasLibrary] = build.tree.loads_backends ? build.tree.blas : "";
  for (const auto& [name, value] : setting_.options) command.insert(command.end(), {name, value});
  const auto prepare = [this] {
    dup2(requests_.reader.number(), STDIN_FILENO);
    if (setting_.small_pages) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (const auto& [name, value] : setting_.environment) setenv(name.c_str(), value.c_str(), 1);
  };
  child_.emplace(Child::spawn(command, {.prepare = prepare}));
  path_ = await_answer();
  await_answer();
}

EngineProcess::~EngineProcess() {
  // It ends with its pipe, and cleans up after itself if it is given a moment.
  constexpr double kMoment = 2;
  requests_.writer.close();
  resume();
  try {
    child_->read_line(kMoment);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is killed anyway
  }
}

void EngineProcess::request(int64_t position, std::span<const int32_t> tokens, int64_t logit_rows,
                            shim::Watch watch, const ProductInspector& inspect) {
  if (position + std::ssize(tokens) > setting_.context)
    throw std::logic_error("tokens beyond the engine's context");
  resume();
  std::ranges::copy(std::as_bytes(tokens), shared_.bytes().begin());
  const shim::EngineRequest request{static_cast<int32_t>(position),
                                    static_cast<int32_t>(tokens.size()),
                                    static_cast<int32_t>(logit_rows), watch};
  write_all(requests_.writer.number(), {reinterpret_cast<const char*>(&request), sizeof request},
            "a request");
  await_answer(inspect);
  // The first evaluation is a warm-up, and may start further threads: those of a BLAS.
  if (!tokens.empty() && !std::exchange(pinned_, true)) pin_threads(thread_ids(), setting_.cpus);
}

std::span<const float> EngineProcess::evaluate(int64_t position, std::span<const int32_t> tokens,
                                               int64_t logit_rows,
                                               const ProductInspector& inspect) {
  request(position, tokens, logit_rows, inspect ? shim::Watch::kProducts : shim::Watch::kNothing,
          inspect);
  return {reinterpret_cast<const float*>(shared_.bytes().data()) + setting_.context,
          static_cast<size_t>(logit_rows * setting_.vocabulary)};
}

template <class Entry>
std::vector<Entry> EngineProcess::read_report() const {
  const std::string bytes = read_file(report_.path());
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

std::vector<shim::NodeTime> EngineProcess::time_nodes(int64_t position,
                                                      std::span<const int32_t> tokens,
                                                      int64_t logit_rows) {
  request(position, tokens, logit_rows, shim::Watch::kTimes);
  return read_report<shim::NodeTime>();
}

std::vector<shim::Node> EngineProcess::list_nodes(int64_t position,
                                                  std::span<const int32_t> tokens) {
  request(position, tokens, 1, shim::Watch::kNodes);
  return read_report<shim::Node>();
}

bool EngineProcess::transfer_state(shim::Watch direction, const std::filesystem::path& file,
                                   int64_t tokens) {
  std::ofstream(report_.path()) << file.string();
  resume();
  const shim::EngineRequest request{.tokens = static_cast<int32_t>(tokens), .watch = direction};
  write_all(requests_.writer.number(), {reinterpret_cast<const char*>(&request), sizeof request},
            "a request");
  return await_answer().empty();
}

void EngineProcess::save_state(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  constexpr uintmax_t kRoomLeft = 4;  // in multiples of the file's size
  fs::create_directories(file.parent_path());
  const fs::path unfinished = file.string() + ".part";
  if (transfer_state(shim::Watch::kSaveState, unfinished, 0) &&
      fs::space(unfinished).available >= kRoomLeft * fs::file_size(unfinished)) {
    fs::rename(unfinished, file);
    // Otherwise the system would write it out while a later sample is timed.
    fsync(Descriptor(file, O_RDONLY).number());
  }
  fs::remove(unfinished);
}

bool EngineProcess::load_state(const std::filesystem::path& file, int64_t tokens) {
  return transfer_state(shim::Watch::kLoadState, file, tokens);
}

std::vector<int> EngineProcess::thread_ids() const { return threads_of(child_->pid()); }

void EngineProcess::stop() {
  if (std::exchange(stopped_, true)) return;
  kill(child_->pid(), SIGSTOP);
  siginfo_t change{};
  TEMP_FAILURE_RETRY(waitid(P_PID, child_->pid(), &change, WSTOPPED | WEXITED | WNOWAIT));
}

void EngineProcess::resume() {
  if (std::exchange(stopped_, false)) kill(child_->pid(), SIGCONT);
}

void EngineProcess::show_product(const ProductInspector& inspect) {
  stop();  // or its threads would spin on the cores that the inspector needs
  const Mapping file = map_file(report_.path());
  const auto& header = *reinterpret_cast<const shim::ProductHeader*>(file.get());
  const std::span matrices(reinterpret_cast<const int32_t*>(&header + 1), header.slots);
  const auto* inputs = reinterpret_cast<const float*>(matrices.data() + header.slots);
  inspect({header.weights, header.gate, header.k, header.rows, matrices, inputs,
           inputs + header.slots * header.k, header.plugged});
  resume();
}

// What follows "ok".
std::string EngineProcess::await_answer(const ProductInspector& inspect) {
  std::optional<std::string> line;
  // The campaign's own time limit ends this wait.
  while ((line = child_->read_line(HUGE_VAL)) == shim::kProductLine) {
    show_product(inspect);
    write_all(requests_.writer.number(), "+", "a request");
  }
  if (line && line->starts_with("ok")) return line->substr(std::min<size_t>(line->size(), 3));
  if (line) throw std::runtime_error("the build's engine gave up: " + *line);
  const Exit exit = child_->wait();
  if (exit.kind == Exit::Kind::kSignalled && exit.code != SIGKILL) std::raise(exit.code);
  // Until it has said which path its weights took, it has run none of its kernels.
  if (exit.kind == Exit::Kind::kReturned && !path_.empty()) throw ArmFault(exit.describe());
  throw std::runtime_error("the build's engine " + exit.describe());
}

}  // namespace tb
