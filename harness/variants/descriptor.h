// What makes a kernel's descriptor well formed.
#pragma once

#include <tierbench/kernel.h>

#include <string>

namespace tb {

// The first rule that the descriptor breaks; empty if none.
std::string descriptor_problem(const tb_kernel& kernel);

}  // namespace tb
