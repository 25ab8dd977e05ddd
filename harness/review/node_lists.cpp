#include "review/node_lists.h"

#include "ggml/nodes.h"
#include "ggml/runtime.h"
#include "model/synthetic.h"
#include "records/run_json.h"

namespace tb {
namespace {

struct Batch {
  int64_t tokens;
  int64_t depth;
};

// Attention has tiles from 32 or 64 tokens on, and splits a long cache between threads. Seven
// tokens leave a tail after everything.
constexpr auto kUsualBatches =
    std::to_array<Batch>({{1, 1024}, {128, 1024}, {7, 1024}, {1, 4096}, {64, 4096}});

// A line for each: its workload, or its name alone.
void send_nodes(std::span<const shim::Node> nodes, Batch batch, const Child::Send& send) {
  for (const shim::Node& node : nodes) {
    std::optional<Workload> op = op_workload(node, batch.tokens, batch.depth);
    // Only attention's operands grow with the depth.
    const bool attends = op && (op->op()->op == kFlashAttention || op->op()->op == kMulMat ||
                                op->op()->op == "SOFT_MAX");
    if (op && !attends) std::get<OpShape>(op->shape).depth = 0;
    send((op ? Json(*op) : Json(std::string(node.function))).dump());
  }
}

void add_lines(NodeList& list, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    const ParsedJson json = ParsedJson::parse(line);
    if (json.is_string()) {
      list.unrunnable.insert(json.get<std::string>());
    } else {
      list.ops.push_back(json.get<Workload>());
    }
  }
}

}  // namespace

void silence_aborts() {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(open("/dev/null", O_WRONLY), stream);
}

NodeList usual_nodes(const GgmlBuild& build) {
  NodeList list;
  for (int family = 0; family < shim::kNodeFamilies; ++family) {
    Child child = Child::watch("list a build's ops", [&](const Child::Send& send) {
      silence_aborts();
      const auto library = load_ggml_library(build.module);
      std::vector<shim::Node> nodes(shim::kMostNodesInFamily);
      for (const Batch batch : kUsualBatches) {
        const int count = library->usual_nodes(family, batch.tokens, batch.depth, nodes.data());
        send_nodes(std::span(nodes).first(count), batch, send);
      }
    });
    add_lines(list, child.finish().lines);
  }
  return list;
}

NodeList model_nodes(const Side& side, EngineSetting setting, int64_t tokens, int64_t depth) {
  setting.context = depth + tokens + 1;
  setting.repack = false;  // it loads sooner, and only products of weights would differ
  const std::string task = "run the model in " + side.id.text();
  Child child = Child::watch(task, [&](const Child::Send& send) {
    EngineProcess engine(*side.build, setting);
    const std::vector<int32_t> text = random_tokens(setting.context, setting.vocabulary, 1);
    engine.evaluate(0, std::span(text).first(depth), 0);
    send_nodes(engine.list_nodes(depth, std::span(text).subspan(depth, tokens)), {tokens, depth},
               send);
    send_nodes(engine.list_nodes(depth + tokens, std::span(text).last(1)), {1, depth + tokens},
               send);
  });
  const ChildOutput output = child.finish();
  if (!output.exit.ok())
    throw std::runtime_error("cannot " + task + ": its engine " + output.exit.describe());
  NodeList list;
  add_lines(list, output.lines);
  return list;
}

}  // namespace tb
