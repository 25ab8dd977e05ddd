#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/python.h"

namespace tb::cli {
namespace {

Action define_setup_reports(CLI::App& /*app*/) {
  return [] {
    fmt::print(stderr, "Installing the packages that reports need, with pip\n");
    fmt::print("{}\n", set_up_python().string());
    return 0;
  };
}

const Registration kSetupReports(
    {"setup-reports", "Fetch the Python packages of report, compare and import into your cache",
     125, define_setup_reports});

}  // namespace
}  // namespace tb::cli
