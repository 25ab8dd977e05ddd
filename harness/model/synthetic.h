// Seeded weights that are valid blocks, made at the speed of a copy.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/catalogue.h"
#include "machine/memory.h"
#include "model/tensor.h"

namespace tb {

// Fills `rows` plain rows with really quantized Gaussian weights of variance about 1/k, so that a
// product keeps the size of its input. A format that only a build can quantize has the variance of
// its samples. Throws InputError if the format has neither a quantizer nor samples.
void fill_synthetic(const Format& format, int64_t k, int64_t rows, uint64_t seed,
                    void* destination);

// `count` such matrices in the arena.
Tensor synthetic_tensor(const Format& format, int64_t k, int64_t rows, int64_t count, uint64_t seed,
                        Arena& arena);

std::vector<int32_t> random_tokens(int64_t count, int64_t vocabulary, uint64_t seed);

// Values of variance 1: activations, keys and values.
void fill_gaussian(std::span<float> values, uint64_t seed);

}  // namespace tb
