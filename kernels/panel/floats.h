// The panel kernels of 16-bit floats.
//
// Layout: rows in groups of kRows and elements in blocks of kFloatBlock, both padded with zeros.
// Registers: a chain for each register of results, two registers of weights and one activation.
//
// `Arithmetic` says how a block is laid out and multiplied. It has:
//   Weights, Activations    the formats' blocks
//   kRowElements            how many neighbouring elements of a row lie together, 1 or 2
//   Operand, prepare(a, to) an activation as it is prepared, and how a block of them is
//   kRuns, weights<run>(bits, vector), add<run>(sums, weights, operands)
//   kInitial, kRoof, kInstructions
#pragma once

#include "common/float_vectors.h"
#include "panel/kernel.h"

namespace tb::panel {

inline constexpr int kFloatBlock = 8;
// These loops are so short that the core runs far ahead by itself, and several streams are fastest
// with no prefetch at all.
inline constexpr streams::Ahead kSingleStream = {.into_l1 = 7168};

template <class Arithmetic>
struct FloatScheme {
  struct Block {
    static constexpr int kElements = kFloatBlock;
  };
  static constexpr int kBits = 16;
  // Nothing is scaled, so the chains may take three quarters of the registers.
  static constexpr int kTileTokens = std::max(kUsualTokens, kVectors == 2 ? kRegisters * 3 / 8 : 0);

  struct Token {
    typename Arithmetic::Operand operands[kFloatBlock];
  };

  // With few chains, each would wait for its last step. A block then starts chains of its own.
  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    if constexpr (In::kGroups * In::kTokens * kVectors >= 6) {
      add_runs(totals, in);
    } else {
      Totals sums = {};
      add_runs(sums, in);
      In::each_register([&](int g, int t, int v) { totals[g][t][v] += sums[g][t][v]; });
    }
  }

 private:
  template <class Totals, class In>
  TB_INLINE static void add_runs(Totals& totals, const In& in) {
    if constexpr (In::kGroups == 1) streams::fetch_ahead_of<false>(*in.tiles[0], kSingleStream);
    unroll<Arithmetic::kRuns * In::kGroups>([&](auto i) __attribute__((always_inline)) {
      constexpr int kRun = i / In::kGroups;
      constexpr int kGroup = i % In::kGroups;
      decltype(Arithmetic::template weights<kRun>(nullptr, 0)) weights[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        weights[v] = pinned(Arithmetic::template weights<kRun>(in.tiles[kGroup]->bits, v));
#pragma GCC unroll 32
      for (int j = 0; j < In::kTokens * kVectors; ++j) {
        Floats& sums = totals[kGroup][j / kVectors][j % kVectors];
        sums = pinned(Arithmetic::template add<kRun>(sums, weights[j % kVectors],
                                                     in.tokens[j / kVectors].operands));
      }
    });
  }
};

template <class Arithmetic, int kAnyBits>
struct Tile<FloatScheme<Arithmetic>, kAnyBits> {
  static constexpr int kBits = 16;
  uint16_t bits[kFloatBlock * kRows];
};

// Converts both operands to f32. What it leaves to `Arithmetic` is the weights.
template <class ActivationBlock>
struct ByFma {
  using Activations = ActivationBlock;
  using Operand = float;
  static constexpr int kRuns = kFloatBlock;
  static constexpr const char* kRoof = "float_fma";
  static constexpr const char* kInstructions = TB_FMA_INSTRUCTIONS;

  TB_INLINE static void prepare(const Activations* values, Operand* operands) {
    store(operands, load_values<32>(values));
  }

  template <int kRun>
  TB_INLINE static Floats add(Floats sums, Floats weights, const Operand* operands) {
    return fma(weights, splat<Floats>(operands[kRun]), sums);
  }
};

template <class Arithmetic>
struct FloatRoutines {
  using Scheme = FloatScheme<Arithmetic>;
  using Token = typename Scheme::Token;
  static constexpr int kTogether = Arithmetic::kRowElements;

  template <class Part, int kCount>
  static size_t bytes(int64_t count, int64_t k) {
    return tiles_of(count, kCount) * blocks_of<Scheme>(k) * sizeof(Part);
  }

  // Calls use(block of kFloatBlock values, its index) for each block of a row.
  template <class Value, class Use>
  TB_INLINE static void for_each_block(const Value* row, int64_t k, Use use) {
    for (int64_t b = 0; b < k / kFloatBlock; ++b) use(row + b * kFloatBlock, b);
    if (k % kFloatBlock == 0) return;
    Value padded[kFloatBlock] = {};
    std::memcpy(padded, row + k / kFloatBlock * kFloatBlock, k % kFloatBlock * sizeof(Value));
    use(padded, k / kFloatBlock);
  }

  static void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
    using Weights = typename Arithmetic::Weights;
    const int64_t blocks = blocks_of<Scheme>(k);
    for (int64_t row = 0; row < rows; ++row) {
      auto* tiles = static_cast<Tile<Scheme>*>(packed) + row / kRows * blocks;
      if (row % kRows == 0 && row + kRows > rows) std::memset(tiles, 0, blocks * sizeof *tiles);
      for_each_block(static_cast<const Weights*>(plain) + row * k, k,
                     [&](const Weights* values, int64_t b) {
                       uint16_t* column = tiles[b].bits + row % kRows * kTogether;
                       for (int64_t i = 0; i < kFloatBlock; i += kTogether)
                         std::memcpy(column + i * kRows, values + i, kTogether * sizeof *values);
                     });
    }
  }

  // The order is that of prepare_tiles.
  static void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
    using Activations = typename Arithmetic::Activations;
    for (int64_t t = begin; t < end; ++t) {
      const int64_t first = t - t % Scheme::kTileTokens;
      const int64_t stride = std::min<int64_t>(Scheme::kTileTokens, tokens.count - first);
      Token* target = static_cast<Token*>(prepared) + first * blocks_of<Scheme>(k) + (t - first);
      for_each_block(static_cast<const Activations*>(tokens.quantized[t]), k,
                     [&](const Activations* values, int64_t b) {
                       Arithmetic::prepare(values, target[b * stride].operands);
                     });
    }
  }
};

template <class Arithmetic, Tuning kTuning>
constexpr tb_kernel float_kernel(tb_kernel described) {
  using Scheme = FloatScheme<Arithmetic>;
  using Code = FloatRoutines<Arithmetic>;
  described.weight_format = Arithmetic::Weights::kName;
  described.activation_format = Arithmetic::Activations::kName;
  described.exactness = TB_REORDERED;
  described.layout = kLayout<Arithmetic>;
  described.packed_bytes = Code::template bytes<Tile<Scheme>, kRows>;
  described.pack = Code::pack;
  described.prepared_bytes = Code::template bytes<typename Scheme::Token, 1>;
  described.prepare = Code::prepare;
  described.multiply = Product<Scheme>::template multiply<kTuning>;
  described.row_granule = kRows;
  described.token_granule = described.tile_tokens = Scheme::kTileTokens;
  described.roof = Arithmetic::kRoof;
  described.instructions = Arithmetic::kInstructions;
  return described;
}

}  // namespace tb::panel

#define TB_REGISTER_FLOAT_PANELS(Arithmetic) \
  TB_REGISTER_TUNINGS(panel::float_kernel, Arithmetic, 16, panel::kNever, panel::kPriority)
