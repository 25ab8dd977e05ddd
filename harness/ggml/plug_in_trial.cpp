// The plug-in relies on parts of ggml that are not public, so it is tried before any program gets
// it.
#include <fmt/format.h>
#include <link.h>

#include <cmath>

#include "ggml/plug_in.h"
#include "ggml/plugin/protocol.h"
#include "ggml/products.h"
#include "machine/affinity.h"
#include "machine/float_control.h"
#include "machine/process.h"
#include "model/synthetic.h"
#include "proof/checks/op_difference.h"
#include "proof/checks/op_reference.h"
#include "proof/checks/projection.h"

namespace tb {
namespace {

constexpr double kTrialSeconds = 60;
constexpr uint64_t kTrialSeed = 1;
constexpr int64_t kTrialK = 512;
constexpr int kTrialThreads = 3;
constexpr char kRefusalMark = '!';  // any other line names the step that comes next

// A fork may have given the type's number to another format of the same size.
void compare_decoders(const shim::Library& library, const Tensor& weights) {
  std::vector<float> ours(weights.k);
  std::vector<float> theirs(weights.k);
  weights.format->dequantize(weights.data, ours.data(), weights.k);
  library.decoder(weights.format->gguf_type)(weights.data, theirs.data(), weights.k);
  const auto agree = [](float a, float b) { return std::fabs(a - b) <= 1e-5F; };
  if (!std::ranges::equal(ours, theirs, agree))
    throw ArmFault("is for another format than the build means by this type");
}

// With an odd number of rows, in two slabs where the matrix is dense.
void try_products(shim::Library& library, const Variant& variant, int64_t experts) {
  Arena arena;
  const Tensor weights = synthetic_tensor(*variant.format, kTrialK, experts > 1 ? 77 : 531, experts,
                                          kTrialSeed, arena);
  compare_decoders(library, weights);
  LayerGraph graph(library, kTrialThreads, true, arena);
  graph.add_layer({weights});
  if (graph.path() != TB_PLUG_BUFFER) throw ArmFault("is not offered the weights");
  for (const int64_t tokens : {1, 2, 70}) {
    const Routing routing = uniform_routing(experts, experts > 1 ? 2 : 1, tokens, kTrialSeed);
    std::vector<float> input(tokens * weights.k);
    fill_gaussian(input, kTrialSeed + tokens);
    std::vector<float> results(routing.ids.size() * weights.rows, NAN);
    graph.run(0, routing, input.data(), results.data());
    graph.margins().check();
    std::vector<const float*> inputs(routing.ids.size());
    for (int64_t slot = 0; slot < std::ssize(inputs); ++slot)
      inputs[slot] = &input[slot / routing.used * weights.k];
    ThreadPool pool({original_affinity().front()});
    check_slots_by_projection(weights, inputs, routing.ids, results.data(), *variant.kernel,
                              kTrialSeed, pool);
  }
}

// On nodes that the build's own function made. With one token, the threads share out the keys too.
void try_attention(shim::Library& library, int64_t tokens) {
  constexpr int64_t kDepth = 520;
  constexpr int kMoreThanHeads = 5;
  std::vector<shim::Node> nodes(shim::kMostNodesInFamily);
  nodes.resize(library.usual_nodes(shim::kAttentionFamily, tokens, kDepth, nodes.data()));
  ThreadPool pool({original_affinity().front()});
  for (const shim::Node& node : nodes) {
    const std::optional<Workload> workload = op_workload(node, tokens, kDepth);
    if (!workload || workload->op()->op != kFlashAttention || workload->format == "q4_0") continue;
    const OpShape& shape = *workload->op();
    Arena arena;
    BuildMemory memory(arena);
    const auto allocate = [&](const Operand& operand) {
      const size_t bytes = operand_bytes(operand);
      return Bytes(static_cast<std::byte*>(memory.allocate(bytes)), bytes);
    };
    std::vector<Bytes> sources;
    std::vector<DenseOperand> values;
    for (const Operand& source : shape.sources) {
      fill_source(shape, values.size(), kTrialSeed, sources.emplace_back(allocate(source)));
      values.push_back(read_operand(source, sources.back()));
    }
    const Bytes result = allocate(shape.result);
    poison(result);
    make_single_op(library, shape, sources, result, kMoreThanHeads, memory)->run();
    memory.margins().check();
    const std::string fault = op_difference(shape, reference_result(shape, values, pool).value(),
                                            read_operand(shape.result, result));
    if (!fault.empty()) throw ArmFault("gives a wrong result: " + fault);
  }
}

// Returns why it cannot; empty if it can.
std::string plug_into(const shim::Library& library, const PlugIn& plug_in) {
  Dl_info unused;
  void* cpu_library = nullptr;
  Lmid_t space = 0;
  dladdr1(library.code(), &unused, &cpu_library, RTLD_DL_LINKMAP);
  dlinfo(cpu_library, RTLD_DI_LMID, &space);
  void* plugin = open_library(plug_in.library.c_str(), space);
  if (plugin == nullptr) return dlerror();
  const auto plug = reinterpret_cast<decltype(&tierbench_plug)>(dlsym(plugin, "tierbench_plug"));
  const auto cpu = reinterpret_cast<void* (*)()>(library.function("ggml_backend_cpu_reg"));
  const char* problem = plug(plug_in.table.c_str(), cpu());
  return problem != nullptr ? problem : "";
}

}  // namespace

void try_plug_in(const GgmlBuild& build, const Plugged& plugged) {
  const PlugIn plug_in = make_plug_in(build, plugged);
  const auto trial = [&](const Child::Send& send) {
    setenv(TB_PLUG_QUIET, "1", 1);
    setenv("OMP_WAIT_POLICY", "passive", 1);  // there may be fewer CPUs than threads
    send("loading it");
    const auto library = load_ggml_library(build.module);
    if (const std::string problem = plug_into(*library, plug_in); !problem.empty()) {
      send(kRefusalMark + problem);
      return;
    }
    std::string id;
    try {
      for (const Variant& variant : plugged.kernels) {
        send("multiplying with " + (id = variant.id));
        for (const int64_t experts : {1, 8}) try_products(*library, variant, experts);
      }
      if (!plugged.attention) return;
      send("running " + (id = plugged.attention->id()));
      for (const int64_t tokens : {1, 9}) try_attention(*library, tokens);
    } catch (const ArmFault& fault) {
      send(fmt::format("{}{} {}", kRefusalMark, id, fault.what()));
    }
  };
  const auto [exit, lines] = Child::watch("try the plug-in", trial).finish(kTrialSeconds);
  const std::string last = lines.empty() ? "starting" : lines.back();
  if (last.starts_with(kRefusalMark))
    throw InputError("the plug-in does not fit this build: " + last.substr(1));
  if (!exit.ok()) {
    throw InputError(fmt::format("the plug-in does not fit this build: a trial {} while {}",
                                 exit.describe(), last));
  }
}

}  // namespace tb
