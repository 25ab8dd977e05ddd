// Runs the Python package `reports`, which measuring itself never needs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tb::cli {

struct PythonResult {
  int status = 0;
  std::string output;
};

// Runs one of its modules with `options`, and after them `paths`.
PythonResult run_module(const std::string& module, const std::vector<std::string>& options,
                        const std::vector<std::filesystem::path>& paths);

// The same for a module that draws the runs at or below `paths`. It gets them in today's form, with
// today's verdicts, in place of their stored files.
PythonResult draw_runs(const std::string& module, std::vector<std::string> options,
                       const std::vector<std::filesystem::path>& paths);

// Prints its output, and returns its status.
int relay(const PythonResult& result);

// Makes an environment in the user's cache with the packages that `reports` needs, and returns its
// Python. This is the only thing that the program ever downloads.
std::filesystem::path set_up_python();

}  // namespace tb::cli
