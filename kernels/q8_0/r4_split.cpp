// Tiers: simd
//
// `r4` with the scales stored apart: the codes are aligned, and one conversion and one
// multiplication serve the scales of all four rows.
// Layout: all Codes in the order of `r4`, the last group padded; then all Scales in that order.
// Overflow and registers: see four_rows.h.
#include "q8_0/four_rows.h"
#include "tiers/permute.h"

namespace tb::q8_0::r4_split {

using namespace four_rows;

// One block of each row of a group.
struct Codes {
  int8_t rows[kRows][Block::kElements];
};
struct Scales {
  Half rows[kRows];
};

struct SplitGroup {
  const Codes* block_codes;
  const Scales* block_scales;

  template <int N, int kRow>
  TB_INLINE I8<N> codes(int64_t block) const {
    return per_block<N>([&](int b) { return load<I8<32>>(block_codes[block + b].rows[kRow]); });
  }

  template <int N, int kRow>
  TB_INLINE F32<N> scales_times(int64_t block, F32<N> factors) const {
    const F32<N> all =
        per_block<N>([&](int b) { return repeat_four_halves<32>(block_scales + block + b); });
    return splat_in_lanes<kRow>(all * factors);
  }
};

int64_t group_blocks(int64_t rows, int64_t k) {
  return tiles_of(rows, kRows) * (k / Block::kElements);
}

size_t packed_bytes(int64_t rows, int64_t k) {
  return group_blocks(rows, k) * (sizeof(Codes) + sizeof(Scales));
}

void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  const int64_t blocks = k / Block::kElements;
  auto* codes = static_cast<Codes*>(packed);
  auto* scales = reinterpret_cast<Scales*>(codes + group_blocks(rows, k));
  for (int64_t row = 0; row < tiles_of(rows, kRows) * kRows; ++row) {
    for (int64_t b = 0; b < blocks; ++b) {
      const Block block = row < rows ? static_cast<const Block*>(plain)[row * blocks + b] : Block{};
      const int64_t index = row / kRows * blocks + b;
      std::memcpy(codes[index].rows[row % kRows], block.codes, sizeof block.codes);
      scales[index].rows[row % kRows] = block.scale;
    }
  }
}

void multiply_rows(const tb_product& p, int64_t row, int64_t token) {
  const auto* codes = static_cast<const Codes*>(p.weights);
  const auto* scales = reinterpret_cast<const Scales*>(codes + group_blocks(p.rows, p.k));
  const int64_t first = group_blocks(row, p.k);
  multiply_group(p, SplitGroup{codes + first, scales + first}, row, token);
}

constexpr tb_kernel kKernel = describe<multiply_rows>({
    .name = "r4-split",
    .summary = "r4 with the scales stored apart from the codes",
    .source = __FILE__,
    .layout = "r4-split",
    .packed_bytes = packed_bytes,
    .pack = pack,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q8_0::r4_split
