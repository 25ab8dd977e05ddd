// The plug-in: one more buffer type for ggml's CPU backend, which llama.cpp offers every weight
// before its own. It is compiled when first needed, against the build's own headers.
//
// A buffer of that type is one of the CPU's with two functions replaced. Its own memory stays
// untouched: the weights are packed into huge pages, and their plain rows stay in the file.
#include <list>
#include <optional>

#include "ggml/plugin/attention.h"
#include "ggml/plugin/lookup.h"
#include "ggml/plugin/model_files.h"
#include "ggml/plugin/product.h"
#include "ggml/plugin/protocol.h"
#include "ggml/plugin/row_weighting.h"
#include "ggml/plugin/tally.h"
#include "machine/float_control.h"

namespace tb::plugin {
namespace {

bool is_product(const ggml_tensor* node) {
  return node->op == GGML_OP_MUL_MAT || node->op == GGML_OP_MUL_MAT_ID;
}

bool holds_weights(ggml_backend_buffer_t buffer) {
  return buffer != nullptr &&
         ggml_backend_buffer_get_usage(buffer) == GGML_BACKEND_BUFFER_USAGE_WEIGHTS;
}

bool is_embedding_table(const ggml_tensor* weights) {
  return std::strcmp(weights->name, "token_embd.weight") == 0;
}

// A tensor's `extra` points to one of these.
struct TakenTensor {
  std::optional<Packed> packed;  // unless it is a table that is only looked up
  std::optional<PlaceInFile> place;
  void* own_memory;  // in the buffer
};

struct BufferContent {
  Arena arena;
  ModelFiles files;
  std::list<TakenTensor> tensors;
};

class Plugin final : public ExtraBufferType, public TensorTraits {
 public:
  Plugin(const char* table, ggml_backend_reg_t cpu) : ggml_(cpu), table_(read_table(table)) {
    const auto* plain = reinterpret_cast<void* const*>(ggml_backend_cpu_buffer_type());
    type_[ggml_.get_name] = reinterpret_cast<void*>(+[] { return TB_PLUG_BUFFER; });
    type_[ggml_.alloc_buffer] = reinterpret_cast<void*>(alloc_buffer);
    type_[ggml_.get_alignment] = plain[ggml_.get_alignment];
    type_[ggml_.device] = ggml_backend_reg_dev_get(cpu, 0);
    type_[ggml_.device + 1] = static_cast<ExtraBufferType*>(this);
    auto& types = ggml_.extra_buffer_types();
    types.insert(types.begin(), type());
  }

  // While a model loads, this is the offer of one weight. Later it asks about the nodes of a graph,
  // which can all be computed, since the plain rows are still there.
  bool supports_op(ggml_backend_dev_t /*device*/, const ggml_tensor* node) override {
    const auto is_loaded = [&](const ggml_tensor* source) {
      return is_ours(source) && (source->data != nullptr || holds_weights(source->buffer));
    };
    if (std::ranges::any_of(node->src, is_loaded)) return true;
    const ggml_tensor* weights = node->src[0];
    if (!is_ours(weights)) return false;
    // Tied embeddings are offered for lookups and then as the head. With both, they are one tensor.
    if (is_embedding_table(weights) && is_product(node)) table_is_head_ = true;
    if (is_product(node)) tally_.note(weights, "");
    return kernel_for(weights) != nullptr &&
           (Product::can_compute(node) || (is_embedding_table(weights) && is_plain_lookup(node)));
  }

  TensorTraits* get_tensor_traits(const ggml_tensor* node) override {
    const ggml_tensor* weights = node->src[0];
    if (tally_.pending() && weights != nullptr && holds_weights(weights->buffer)) tally_.report();
    if (node->op == GGML_OP_FLASH_ATTN_EXT && table_.attend != nullptr) {
      const char* obstacle = FlashAttention::obstacle(node);
      tally_.report_attention(table_.attention_id, obstacle);
      return obstacle == nullptr ? &attention_ : nullptr;
    }
    // Only beside attention, so that a kernel which is plugged alone gets no credit for it.
    if (table_.attend != nullptr && RowWeighting::can_compute(node)) return &row_weighting_;
    if (!is_product(node) && node->op != GGML_OP_GET_ROWS) return nullptr;
    const ggml_tensor* whole = weights->view_src != nullptr ? weights->view_src : weights;
    if (!is_ours(whole) || whole->extra == nullptr) return nullptr;
    const auto& taken = *static_cast<const TakenTensor*>(whole->extra);
    const bool is_packed = whole == weights && taken.packed;
    if (!is_product(node))
      return is_packed && taken.place && is_plain_lookup(node) ? this : nullptr;
    if (is_packed && Product::can_compute(node)) return this;
    tally_.report_left_product(whole);
    return nullptr;
  }

  bool work_size(int /*threads*/, const ggml_tensor* /*node*/, size_t& bytes) override {
    bytes = sizeof(void*);
    return true;
  }

  bool compute_forward(ComputeParams* params, ggml_tensor* node) override {
    const auto& taken = *static_cast<const TakenTensor*>(node->src[0]->extra);
    if (!is_product(node)) {
      look_up(*taken.place, node, *params);
      return true;
    }
    const FloatControl before = FloatControl::current();
    Product::compute(*taken.packed, node, *params, ggml_.barrier);
    if (const std::string change = FloatControl::current().change_from(before); !change.empty())
      abort_for(taken.packed->kernel, change);
    return true;
  }

 private:
  ggml_backend_buffer_type_t type() {
    return reinterpret_cast<ggml_backend_buffer_type_t>(type_.data());
  }

  static Plugin& owner_of(ggml_backend_buffer_type_t type) {
    return *reinterpret_cast<Plugin**>(type)[kMostWords];
  }

  bool is_ours(const ggml_tensor* tensor) {
    return tensor != nullptr && tensor->buffer != nullptr &&
           ggml_backend_buffer_get_type(tensor->buffer) == type();
  }

  // Null if there is none.
  [[nodiscard]] const Kernel* kernel_for(const ggml_tensor* weights) const {
    const auto found = table_.kernels.find(weights->type);
    const bool fits = found != table_.kernels.end() && !ggml_is_empty(weights) &&
                      ggml_is_contiguous(weights) && weights->view_src == nullptr &&
                      weights->ne[0] % found->second.block_elements == 0;
    return fits ? &found->second : nullptr;
  }

  static ggml_backend_buffer_t alloc_buffer(ggml_backend_buffer_type_t type, size_t bytes) {
    Plugin& self = owner_of(type);
    ggml_backend_buffer_t buffer =
        ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), bytes);
    if (buffer == nullptr) return nullptr;
    auto** const words = reinterpret_cast<void**>(buffer);
    const std::scoped_lock lock(self.mutex_);
    self.free_plain_buffer_ = reinterpret_cast<decltype(&free_buffer)>(
        std::exchange(words[self.ggml_.free_buffer], reinterpret_cast<void*>(free_buffer)));
    words[self.ggml_.set_tensor] = reinterpret_cast<void*>(set_tensor);
    words[self.ggml_.type] = type;
    return buffer;
  }

  static void free_buffer(ggml_backend_buffer_t buffer) {
    Plugin& self = owner_of(ggml_backend_buffer_get_type(buffer));
    const std::scoped_lock lock(self.mutex_);
    self.buffers_.erase(buffer);
    self.free_plain_buffer_(buffer);
  }

  // A tensor that is written in parts, or a second time, is left to the build from then on.
  static void set_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor, const void* data,
                         size_t offset, size_t bytes) {
    Plugin& self = owner_of(ggml_backend_buffer_get_type(buffer));
    const Kernel* kernel = self.kernel_for(tensor);
    if (const auto* taken = static_cast<TakenTensor*>(std::exchange(tensor->extra, nullptr))) {
      std::memmove(taken->own_memory, tensor->data, ggml_nbytes(tensor));
      tensor->data = taken->own_memory;
    } else if (kernel != nullptr && bytes == ggml_nbytes(tensor)) {
      self.take(tensor, *kernel, static_cast<const std::byte*>(data));
      return;
    }
    std::memcpy(static_cast<char*>(tensor->data) + offset, data, bytes);
  }

  void take(ggml_tensor* tensor, const Kernel& kernel, const std::byte* plain) {
    const std::scoped_lock lock(mutex_);
    BufferContent& content = buffers_[tensor->buffer];
    const size_t bytes = ggml_nbytes(tensor);
    TakenTensor& taken = content.tensors.emplace_back();
    tensor->extra = &taken;
    taken.own_memory = tensor->data;
    if (!is_embedding_table(tensor) || table_is_head_.exchange(false)) {
      taken.packed.emplace(kernel, tensor, plain, content.arena);
      tally_.note(tensor, kernel.id);
    }
    // A table that is only looked up stays as the program wanted it: mapped, or in memory.
    taken.place = content.files.find(tensor, plain);
    if (!release_if_mapped(plain, bytes) && !taken.packed) taken.place.reset();
    if (!taken.place) {
      std::memcpy(tensor->data, plain, bytes);
      return;
    }
    tensor->data = taken.place->mapped;
    if (is_embedding_table(tensor))
      posix_fadvise(taken.place->descriptor, taken.place->offset, bytes, POSIX_FADV_WILLNEED);
  }

  Internals ggml_;
  Table table_;
  FlashAttention attention_{table_.attend, ggml_.barrier};
  RowWeighting row_weighting_;
  std::array<void*, kMostWords + 1> type_ = [this] {  // the last word leads back here
    std::array<void*, kMostWords + 1> words{};
    words.back() = this;
    return words;
  }();
  Tally tally_;
  std::atomic<bool> table_is_head_ = false;  // of the model that is being loaded
  std::mutex mutex_;
  std::map<ggml_backend_buffer_t, BufferContent> buffers_;
  void (*free_plain_buffer_)(ggml_backend_buffer_t) = nullptr;
};

}  // namespace
}  // namespace tb::plugin

__attribute__((visibility("default"))) const char* tierbench_plug(const char* table, void* cpu) {
  try {
    // Never deleted: a program may free its models while it exits.
    new tb::plugin::Plugin(table, static_cast<ggml_backend_reg_t>(cpu));
    return nullptr;
  } catch (const std::exception& error) {
    return strdup(error.what());
  }
}
