#include "review/executions.h"

#include <nlohmann/json.hpp>

#include "ggml/products.h"
#include "model/op_operands.h"
#include "model/synthetic.h"
#include "proof/block_coverage.h"
#include "review/node_lists.h"
#include "support/hash.h"

namespace tb {
namespace {

constexpr double kProbeSeconds = 60;
constexpr uint64_t kProbeSeed = 1;

class ProbeRun {
 public:
  ProbeRun(shim::Library& library, const Probe& probe) : library_(library), probe_(probe) {}

  Execution execute(bool repack) {
    if (probe_.route == Probe::Route::kOp) {
      run_op(*probe_.workload.op());
    } else {
      run_product(probe_.workload.gemm(), repack && probe_.repack);
    }
    return execution_;
  }

 private:
  // What has run so far is not part of the call.
  void end_set_up() {
    FunctionHashes executed;
    take_coverage(executed);
    for (const auto& [name, hash] : executed) execution_.set_up.insert(name);
  }

  Bytes allocate(size_t bytes) { return {arena_.allocate(bytes), bytes}; }

  // The first call may make a graph, start threads or fill tables.
  void cover(Bytes output, const std::function<void()>& call) {
    const auto hashed_call = [&] {
      std::ranges::fill(output, std::byte{0});
      call();
      return hash_of({reinterpret_cast<const char*>(output.data()), output.size()});
    };
    const std::string first = hashed_call();
    end_set_up();
    if (hashed_call() == first) execution_.output = first;
    take_coverage(execution_.code);
  }

  void run_op(const OpShape& shape) {
    std::vector<Bytes> sources;
    for (size_t i = 0; i < shape.sources.size(); ++i)
      fill_source(shape, i, kProbeSeed,
                  sources.emplace_back(allocate(operand_bytes(shape.sources[i]))));
    const Bytes result = allocate(operand_bytes(shape.result));
    BuildMemory memory(arena_);
    const auto op =
        make_single_op(library_, shape, sources, result, probe_.workload.threads, memory);
    cover(result, [&] { op->run(); });
  }

  void run_product(const GemmShape& shape, bool repack) {
    const Workload& w = probe_.workload;
    Tensor weights{
        .format = find_format(w.format), .k = shape.k, .rows = shape.rows, .count = shape.experts};
    const Bytes blocks = allocate(weights.bytes());
    fill_arbitrary_blocks(kProbeSeed, blocks);
    weights.data = blocks.data();
    // Such weights are large, and a block's second product must not overflow F16.
    std::vector<float> input(w.tokens * shape.k);
    fill_gaussian(input, kProbeSeed);
    for (float& value : input) value /= probe_.route == Probe::Route::kBlock ? 1024 : 1;
    if (probe_.route == Probe::Route::kDot) {
      DotProduct product(library_, weights, input, arena_);
      cover(std::as_writable_bytes(product.out()), [&] { product.run(0); });
      return;
    }
    bool repacking = false;
    LayerGraph graph(library_, w.threads, repack, arena_, [&] {
      end_set_up();
      repacking = true;
    });
    if (probe_.route == Probe::Route::kBlock) {
      graph.add_layer({weights, weights, weights});
    } else {
      graph.add_layer({weights});
    }
    execution_.path = graph.path();
    if (repacking && execution_.path != "plain") take_coverage(execution_.code);
    const Routing routing =
        uniform_routing(shape.experts, shape.experts_used, w.tokens, kProbeSeed);
    const Bytes out = allocate(routing.ids.size() * shape.rows * sizeof(float));
    cover(out, [&] { graph.run(0, routing, input.data(), reinterpret_cast<float*>(out.data())); });
  }

  shim::Library& library_;
  const Probe& probe_;
  Arena arena_;
  Execution execution_;
};

std::string execution_line(const Execution& execution) {
  Json code = Json::array();
  for (const auto& [name, hash] : execution.code)
    code.push_back({name, hash.all, hash.vector, hash.products});
  return Json::array({execution.failure, execution.output, execution.path, code, execution.set_up})
      .dump();
}

}  // namespace

Child start_probes(const Side& side, const BuildCode& code, std::span<const Probe> probes) {
  const std::string task = "probe " + side.id.text();
  return Child::watch(task, [&](const Child::Send& send) {
    silence_aborts();
    setenv("OMP_WAIT_POLICY", "passive", 1);  // or idle threads would spin while a probe ends
    const auto library = load_ggml_library(side.build->module);
    const std::array<const void*, 2> addresses = {library->code(), library->function("ggml_init")};
    for (size_t i = 0; i < code.libraries.size(); ++i)
      cover_library(code.libraries[i], addresses.at(i));
    std::array<float, 1> drawn{};
    fill_gaussian(drawn, 0);  // its pool is made once, for all the forks
    for (const Probe& probe : probes) {
      const auto execute = [&](const Child::Send& result) {
        result(execution_line(ProbeRun(*library, probe).execute(side.repack)));
      };
      const auto [exit, lines] = Child::watch(task, execute).finish(kProbeSeconds);
      send(lines.empty() ? execution_line({.failure = exit.describe()}) : lines.front());
    }
  });
}

Execution next_execution(Child& probes) {
  const std::optional<std::string> line = probes.read_line(HUGE_VAL);
  if (!line)
    throw std::runtime_error("cannot probe a build: its process " + probes.wait().describe());
  const ParsedJson json = ParsedJson::parse(*line);
  Execution execution{.failure = json[0], .output = json[1], .path = json[2], .set_up = json[4]};
  for (const ParsedJson& entry : json[3]) execution.code[entry[0]] = {entry[1], entry[2], entry[3]};
  return execution;
}

}  // namespace tb
