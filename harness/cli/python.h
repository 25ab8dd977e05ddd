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

PythonResult run_reports(const std::vector<std::string>& arguments,
                         const std::string& module = "reports");

// Makes an environment in the user's cache with the packages that `reports` needs, and returns its
// Python. This is the only thing that the program ever downloads.
std::filesystem::path set_up_python();

}  // namespace tb::cli
