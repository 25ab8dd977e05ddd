// A tensor's weights in its kernel's layout.
#pragma once

#include <ggml.h>
#include <sched.h>

#include <atomic>
#include <cstring>
#include <numeric>
#include <span>
#include <thread>

#include "ggml/plugin/kernels.h"
#include "ggml/plugin/pages.h"

namespace tb::plugin {

// A packer takes a whole matrix. So that all threads can pack, a matrix is cut into slabs of rows,
// and the kernel sees each slab as a matrix of its own.
class Packed {
 public:
  Packed(const Kernel& own, const ggml_tensor* tensor, const std::byte* plain, Arena& arena)
      : kernel(own),
        k(tensor->ne[0]),
        rows(tensor->ne[1]),
        matrices(tensor->ne[2] * tensor->ne[3]),
        row_bytes_(tensor->nb[1]) {
    const int64_t threads = usable_cpus();
    const int64_t wanted =
        std::clamp<int64_t>(rows / kFewestRows, 1, sizes::divide_up(threads, matrices));
    slab_rows = sizes::round_up(sizes::divide_up(rows, wanted),
                                std::lcm<int64_t>(own.code->row_granule, kRowsPerLine));
    slabs = sizes::divide_up(rows, slab_rows);
    slab_bytes_ = packed_bytes(slab_rows) + sizes::kLine;
    matrix_bytes_ = (slabs - 1) * slab_bytes_ + packed_bytes(rows_of(slabs - 1)) + sizes::kLine;
    data_ = arena.allocate(matrices * matrix_bytes_);

    std::atomic<int64_t> next = 0;
    const auto work = [&] {
      for (int64_t task = next++; task < matrices * slabs; task = next++)
        pack(plain, task / slabs, task % slabs);
    };
    std::vector<std::jthread> helpers(std::min(threads, matrices * slabs) - 1);
    for (std::jthread& helper : helpers) helper = std::jthread(work);
    work();
  }

  [[nodiscard]] std::byte* weights(int64_t matrix, int64_t slab) const {
    return data_ + matrix * matrix_bytes_ + slab * slab_bytes_;
  }
  [[nodiscard]] int64_t rows_of(int64_t slab) const {
    return std::min(slab_rows, rows - slab * slab_rows);
  }

  const Kernel& kernel;
  int64_t k, rows, matrices;
  int64_t slabs = 1, slab_rows = 0;

 private:
  // Kernels that block for cache need this many to repay reading the tokens.
  static constexpr int64_t kFewestRows = 256;
  // Of output, which two threads should not share.
  static constexpr int64_t kRowsPerLine = sizes::kLine / sizeof(float);

  static int64_t usable_cpus() {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
  }

  [[nodiscard]] size_t packed_bytes(int64_t count) const {
    const tb_kernel& code = *kernel.code;
    return sizes::round_up(code.pack != nullptr ? code.packed_bytes(count, k) : count * row_bytes_,
                           sizes::kLine);
  }

  // The line after each slab shows a packer that writes too much.
  void pack(const std::byte* plain, int64_t matrix, int64_t slab) const {
    const std::byte* first = plain + (matrix * rows + slab * slab_rows) * row_bytes_;
    if (kernel.code->pack == nullptr) {
      std::memcpy(weights(matrix, slab), first, rows_of(slab) * row_bytes_);
      return;
    }
    constexpr std::byte kPoison{0xa5};
    const std::span margin(weights(matrix, slab) + packed_bytes(rows_of(slab)), sizes::kLine);
    std::ranges::fill(margin, kPoison);
    kernel.code->pack(first, rows_of(slab), k, weights(matrix, slab));
    if (std::ranges::count(margin, kPoison) < std::ssize(margin))
      abort_for(kernel, "writes outside its packed weights");
  }

  size_t row_bytes_;
  size_t slab_bytes_ = 0, matrix_bytes_ = 0;
  std::byte* data_ = nullptr;
};

}  // namespace tb::plugin
