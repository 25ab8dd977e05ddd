#include "cli/python.h"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "machine/process.h"
#include "records/run_folder.h"
#include "render/verdicts_json.h"
#include "support/error.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "variants/library_cache.h"

namespace tb::cli {
namespace {

constexpr double kPythonPatienceSeconds = 3600;
constexpr const char* kPythonEnvironment = "python-" TB_VERSION;

// Where pyproject.toml is: the checkout, or share/tierbench of an installed tree.
std::filesystem::path python_project() {
  return std::filesystem::weakly_canonical(data_dir() / "reports").parent_path();
}

// Empty for a user who has no cache.
std::filesystem::path cached_python() {
  try {
    return cache_dir() / kPythonEnvironment / "bin/python";
  } catch (const InputError&) {
    return {};
  }
}

// The user's choice; else the Python that pip installed us for, that of the scripts, or our own.
std::optional<std::string> prepared_python() {
  if (const char* chosen = std::getenv("TIERBENCH_PYTHON")) return chosen;
  for (const std::filesystem::path& place :
       {program_path().parent_path() / "tierbench-python", python_project() / ".venv/bin/python",
        cached_python()}) {
    if (!find_program(place).empty()) return place;
  }
  return std::nullopt;
}

std::string system_python() {
  if (!find_program("python3").empty()) return "python3";
  throw std::runtime_error(
      "reports and imports need Python 3.10 or later; install it (Debian's package is "
      "python3-venv) and run "
      "`tierbench setup-reports`, or name one in TIERBENCH_PYTHON");
}

PythonResult run_python(const std::vector<std::string>& command) {
  const ChildOutput python = run_program(command, {}, kPythonPatienceSeconds);
  const Exit& exit = python.exit;
  return {exit.kind == Exit::Kind::kReturned && exit.code <= 2 ? exit.code : 1, python.text()};
}

}  // namespace

PythonResult run_module(const std::string& module, const std::vector<std::string>& options,
                        const std::vector<std::filesystem::path>& paths) {
  // Unlike `python -m`, this never takes the package from the working directory.
  constexpr const char* kLauncher =
      "import runpy, sys; sys.path[0] = sys.argv.pop(1); "
      "runpy.run_module(sys.argv.pop(1), run_name='__main__')";
  const std::optional<std::string> prepared = prepared_python();
  const std::string python = prepared ? *prepared : system_python();
  std::vector<std::string> command = {python, "-c", kLauncher, data_dir(), module};
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("--");
  command.insert(command.end(), paths.begin(), paths.end());
  setenv("TIERBENCH_VERSION", TB_VERSION, 1);
  PythonResult result = run_python(command);
  if (result.status == 1 && !prepared) {
    fmt::print(stderr,
               "tierbench: if python3 lacks packages or has old ones, run `tierbench "
               "setup-reports` once\n");
  }
  return result;
}

PythonResult draw_runs(const std::string& module, std::vector<std::string> options,
                       const std::vector<std::filesystem::path>& paths) {
  const ScratchFolder judged;
  std::vector<std::string> unreadable;  // the module reports these, and damaged runs, itself
  int count = 0;
  for (const std::filesystem::path& source : find_runs(paths, unreadable)) {
    Run run;
    try {
      run = load_run(source);
    } catch (const InputError&) {
      continue;
    }
    const Verdicts verdicts = judge(run);
    const std::filesystem::path folder = judged / std::to_string(count++);
    std::filesystem::create_directory(folder);
    std::filesystem::create_symlink(std::filesystem::absolute(source), folder / "source");
    replace_file(folder / kRunFile, run_document(run, verdicts.roofs));
    replace_file(folder / kVerdictsFile, verdicts_document(verdicts));
  }
  options.push_back("--judged=" + judged.path().string());
  return run_module(module, options, paths);
}

int relay(const PythonResult& result) {
  fmt::print("{}", result.output);
  return result.status;
}

std::filesystem::path set_up_python() {
  const std::string system = system_python();
  const std::filesystem::path environment = created_cache_dir() / kPythonEnvironment;
  const auto step = [&](const std::vector<std::string>& command, const char* failure) {
    const PythonResult result = run_python(command);
    if (result.status == 0) return;
    fmt::print(stderr, "{}", result.output);
    // Half an environment would be preferred to the system's Python.
    std::filesystem::remove_all(environment);
    throw std::runtime_error(failure);
  };
  // -I keeps a venv.py or pip.py in the working directory from being run.
  step({system, "-I", "-m", "venv", "--clear", environment},
       "python3 cannot make an environment; Debian's package for that is python3-venv");
  std::filesystem::path python = cached_python();
  step({python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check",
        "--editable", python_project()},
       "pip could not install the packages that reports need");
  return python;
}

}  // namespace tb::cli
