// Parity: a kernel's results against the reference's and a float64 sum.
//
// The parity*.cpp files need only the formats and the standard library, so that they can be linked
// into a small program for an emulated machine. A kernel that leaves its buffers crashes the
// caller, and one that throws gives it a KernelFault.
#pragma once

#include <tierbench/kernel.h>

#include <cstdint>
#include <functional>
#include <string>

#include "proof/parity_cases.h"
#include "records/proof.h"

namespace tb {

struct ParityOptions {
  // Leaves out the cases that it refuses, for machines that are themselves emulated.
  std::function<bool(const ParityCase& shape)> wanted;
  // Told of each case before it runs, so that a crash can be put down to it.
  std::function<void(const std::string& description)> announce;
};

// The descriptor must be well formed. The same seed gives the same cases on any machine.
Parity check_parity(const tb_kernel& kernel, uint64_t seed, const ParityOptions& options = {});

// Where the quantizer's bytes differ from the reference's; empty if nowhere.
std::string check_quantizer(const tb_quantizer& quantizer, uint64_t seed);

}  // namespace tb
