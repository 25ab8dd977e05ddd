// The internal commands by which a campaign starts its passes, and its arms under likwid.
#include "execute/worker.h"

#include <memory>

#include "cli/commands.h"
#include "execute/likwid_steps.h"

namespace tb::cli {
namespace {

Action define_worker(CLI::App& app) {
  const auto folder = std::make_shared<std::string>();
  const auto stage = std::make_shared<int>();
  app.add_option("run", *folder)->required();
  app.add_option("stage", *stage)->required();
  const CLI::Option* running = app.add_option("running-arm")->required();
  return [=] {
    work_on_stage(*folder, *stage, running->as<std::string>());
    return 0;
  };
}

Action define_likwid_worker(CLI::App& app) {
  const CLI::Option* folder = app.add_option("run")->required();
  const CLI::Option* cell = app.add_option("cell")->required()->check(CLI::Number);
  const CLI::Option* arm = app.add_option("arm")->required()->check(CLI::Number);
  return [=] {
    work_under_likwid(folder->as<std::string>(), cell->as<int>(), arm->as<int>());
    return 0;
  };
}

const Registration kWorker({"worker", "", 1000, define_worker});
const Registration kLikwidWorker({kLikwidWorkerCommand, "", 1001, define_likwid_worker});

}  // namespace
}  // namespace tb::cli
