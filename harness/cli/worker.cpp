// The internal command by which a campaign starts each of its passes.
#include "campaign/worker.h"

#include <memory>

#include "cli/commands.h"

namespace tb::cli {
namespace {

Action define_worker(CLI::App& app) {
  const auto folder = std::make_shared<std::string>();
  const auto stage = std::make_shared<int>();
  app.add_option("run", *folder)->required();
  app.add_option("stage", *stage)->required();
  return [=] {
    work_on_stage(*folder, *stage);
    return 0;
  };
}

const Registration kWorker({"worker", "", 1000, define_worker});

}  // namespace
}  // namespace tb::cli
