// The parts of ggml that its public headers leave out.
//
// A packaged build does not install the private headers, and the tables of functions in them gain
// slots from one version to the next. So each slot is found by experiment: a table is filled with
// functions that tell their own number, and ggml's public function is called on it. The two classes
// and ComputeParams are declared as ggml-cpu/traits.h and ggml-cpu-impl.h have them. Before any
// program gets the plug-in, the harness tries all of this in a child process.
#pragma once

#include <dlfcn.h>
#include <ggml-backend.h>
#include <ggml.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tb::plugin {

// Its first fields.
struct ComputeParams {
  int thread;
  int threads;
  size_t work_bytes;
  void* work;
  ggml_threadpool* pool;
};

class TensorTraits {
 public:
  virtual ~TensorTraits() = default;
  virtual bool work_size(int threads, const ggml_tensor* node, size_t& bytes) = 0;
  virtual bool compute_forward(ComputeParams* params, ggml_tensor* node) = 0;
};

class ExtraBufferType {
 public:
  virtual ~ExtraBufferType() = default;
  virtual bool supports_op(ggml_backend_dev_t device, const ggml_tensor* node) = 0;
  virtual TensorTraits* get_tensor_traits(const ggml_tensor* node) = 0;
};

// A buffer or a buffer type, as words. Neither has as many as this.
inline constexpr size_t kMostWords = 48;
using Words = std::array<void*, kMostWords>;

class Internals {
 public:
  // Throws std::runtime_error if the build is not as expected.
  explicit Internals(ggml_backend_reg_t cpu) {
    Dl_info library;
    void* handle =
        dladdr(cpu, &library) != 0 ? dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD) : nullptr;
    const auto find = [&]<class Function>(Function*& function, const char* name) {
      function = handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
      if (function == nullptr)
        throw std::runtime_error(std::string("its CPU library has no ") + name +
                                 "; it may be too old");
    };
    find(extra_buffer_types, "_Z39ggml_backend_cpu_get_extra_buffer_typesv");
    find(barrier, "ggml_barrier");
    find_slots_of_a_type();
    find_slots_of_a_buffer();
  }

  std::vector<ggml_backend_buffer_type_t>& (*extra_buffer_types)() = nullptr;
  void (*barrier)(ggml_threadpool*) = nullptr;

  // Words of a buffer type. Its context follows its device.
  size_t get_name = 0, alloc_buffer = 0, get_alignment = 0, device = 0;
  // Words of a buffer.
  size_t free_buffer = 0, set_tensor = 0, type = 0;

 private:
  static inline size_t called = 0;
  static inline std::array<void*, 3> arguments{};

  template <size_t kSlot>
  static void* tell_slot(void* first, void* second, void* third) {
    called = kSlot;
    arguments = {first, second, third};
    return nullptr;
  }

  static Words telling_table() {
    return []<size_t... kSlots>(std::index_sequence<kSlots...>) {
      return Words{reinterpret_cast<void*>(tell_slot<kSlots>)...};
    }(std::make_index_sequence<kMostWords>());
  }

  static void require(bool holds) {
    if (!holds) throw std::runtime_error("its buffers work otherwise than the plug-in expects");
  }

  template <class Call>
  static size_t slot_called_by(const Call& call) {
    called = kMostWords;
    call();
    require(called < kMostWords);
    return called;
  }

  void find_slots_of_a_type() {
    Words words = telling_table();
    auto* const probe = reinterpret_cast<ggml_backend_buffer_type_t>(words.data());
    get_name = slot_called_by([&] { ggml_backend_buft_name(probe); });
    alloc_buffer = slot_called_by([&] { ggml_backend_buft_alloc_buffer(probe, 1); });
    get_alignment = slot_called_by([&] { ggml_backend_buft_get_alignment(probe); });
    device = std::ranges::find(words, ggml_backend_buft_get_device(probe)) - words.begin();
    require(device + 1 < kMostWords);
  }

  void find_slots_of_a_buffer() {
    float value = 0;
    ggml_backend_buffer_t probe =
        ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), sizeof value);
    auto** const words = reinterpret_cast<void**>(probe);
    while (type < kMostWords && words[type] != ggml_backend_cpu_buffer_type()) ++type;
    require(type < kMostWords);
    // Empty slots stay empty, since ggml may prefer a function that is offered there.
    const Words telling = telling_table();
    for (size_t slot = 0; slot < type; ++slot) {
      if (words[slot] != nullptr) words[slot] = telling[slot];
    }
    ggml_tensor tensor{};
    tensor.type = GGML_TYPE_F32;
    tensor.buffer = probe;
    tensor.data = &tensor;
    std::ranges::fill(tensor.ne, 1);
    std::ranges::fill(tensor.nb, sizeof value);
    set_tensor = slot_called_by([&] { ggml_backend_tensor_set(&tensor, &value, 0, sizeof value); });
    require(arguments == std::array<void*, 3>{probe, &tensor, &value});
    free_buffer = slot_called_by([&] { ggml_backend_buffer_free(probe); });
  }
};

}  // namespace tb::plugin
