// Runs the Python package `reports`, which measuring itself never needs.
#pragma once

#include <string>
#include <vector>

namespace tb::cli {

struct PythonResult {
  int status = 0;
  std::string output;
};

PythonResult run_reports(const std::vector<std::string>& arguments,
                         const std::string& module = "reports");

}  // namespace tb::cli
