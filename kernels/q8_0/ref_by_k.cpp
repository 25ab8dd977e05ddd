// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q8_0_by_k.h"

namespace tb::q8_0::ref_by_k {

// One activation scale per 256 is coarser than the one per 32 that ggml gives Q8_0.
constexpr tb_kernel by_q8_k(const char* name) {
  tb_kernel kernel = reference_kernel<Block, q8_k::Block, reference_dot>(name, __FILE__);
  kernel.exactness = TB_REQUANTIZED;
  return kernel;
}

constexpr tb_kernel kRefQ8k = by_q8_k("ref-q8k");
constexpr tb_kernel kDotQ8k = by_q8_k("dot-q8k");
TB_REGISTER_KERNEL(kRefQ8k);
TB_REGISTER_KERNEL(kDotQ8k);
TB_REGISTER_REFERENCE(q8_ks, "ref-q8ks", "dot-q8ks", 0);

}  // namespace tb::q8_0::ref_by_k
