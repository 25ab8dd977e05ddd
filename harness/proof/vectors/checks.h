// One function for each kind of vector file. They run in a child process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "proof/vectors/node.h"
#include "variants/variant.h"

namespace tb::vectors {

// One case of a file, and the way to report on it.
struct Case {
  const Node& file;
  const Node& fields;
  const std::vector<Variant>& variants;  // some may be unable to run
  const std::filesystem::path& scratch_folder;
  int output;

  // `find_problem` returns what is wrong, or nothing.
  void check(const std::string& subject, const std::function<std::string()>& find_problem) const;
  void skip(const std::string& subject, const std::string& reason) const;
};

// "byte 12 differs", or nothing.
std::string first_difference(std::span<const std::byte> got, std::span<const std::byte> expected);

void check_dot(const Case& item);
void check_activation(const Case& item);
void check_layout(const Case& item);
void check_activation_layout(const Case& item);
void check_container(const Case& item);
void check_model(const Case& item);

}  // namespace tb::vectors
