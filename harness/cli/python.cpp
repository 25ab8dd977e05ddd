#include "cli/python.h"

#include <cstdlib>
#include <filesystem>

#include "machine/process.h"
#include "support/files.h"

namespace tb::cli {
namespace {

// TIERBENCH_PYTHON; else the environment that the scripts make in a checkout; else the system's.
std::string python_program() {
  if (const char* chosen = std::getenv("TIERBENCH_PYTHON")) return chosen;
  const auto in_checkout =
      std::filesystem::weakly_canonical(data_dir() / "reports").parent_path() / ".venv/bin/python";
  return std::filesystem::exists(in_checkout) ? in_checkout.string() : "python3";
}

}  // namespace

PythonResult run_reports(const std::vector<std::string>& arguments, const std::string& module) {
  // Unlike `python -m`, this never takes the package from the working directory.
  constexpr const char* kLauncher =
      "import runpy, sys; sys.path[0] = sys.argv.pop(1); "
      "runpy.run_module(sys.argv.pop(1), run_name='__main__')";
  constexpr double kPatienceSeconds = 3600;
  std::vector<std::string> command = {python_program(), "-c", kLauncher, data_dir(), module};
  command.insert(command.end(), arguments.begin(), arguments.end());
  Child python = Child::spawn(command);
  PythonResult result;
  while (const auto line = python.read_line(kPatienceSeconds)) result.output += *line + "\n";
  const Exit exit = python.wait();
  result.status = exit.kind == Exit::Kind::kReturned && exit.code <= 2 ? exit.code : 1;
  return result;
}

}  // namespace tb::cli
