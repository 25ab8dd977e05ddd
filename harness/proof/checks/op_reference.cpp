#include "proof/checks/op_reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>

namespace tb {
namespace {

// One row of a node's result.
struct ResultRow {
  const OpShape& node;
  std::span<const DenseOperand> sources;
  int64_t i1, i2, i3;
  std::span<double> out;  // zeros at first

  [[nodiscard]] double parameter(size_t word) const {
    return std::bit_cast<float>(node.parameters[word]);
  }
  [[nodiscard]] bool has(size_t source) const {
    return source < sources.size() && !sources[source].values.empty();
  }
  // The source's row at the same place.
  [[nodiscard]] const float* in(size_t source) const { return sources[source].row(i1, i2, i3); }
};

// In four chains of additions, which run side by side.
double dot_in_doubles(const float* a, const float* b, int64_t count) {
  std::array<double, 4> sums{};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int chain = 0; chain < 4; ++chain) sums[chain] += double{a[i + chain]} * b[i + chain];
  }
  for (; i < count; ++i) sums[0] += double{a[i]} * b[i];
  return std::reduce(sums.begin(), sums.end());
}

void apply_softmax(std::span<double> values) {
  const double highest = std::ranges::max(values);
  for (double& value : values) value = std::exp(value - highest);
  const double sum = std::reduce(values.begin(), values.end());
  for (double& value : values) value /= sum;
}

// A row of the result is one head of one token. The parameters: scale, ALiBi's bias, and a cap.
void attention_row(const ResultRow& row) {
  const DenseOperand& queries = row.sources[0];
  const DenseOperand& keys = row.sources[1];
  const int64_t head = row.i1 / (queries.sizes[2] / keys.sizes[2]);
  const float* query = queries.row(row.i2, row.i1, row.i3);
  const double cap = row.parameter(2);
  std::vector<double> scores(keys.sizes[1]);
  if (row.has(3))
    std::copy_n(row.sources[3].row(row.i2, row.i1, row.i3), scores.size(), scores.begin());
  for (int64_t i = 0; i < keys.sizes[1]; ++i) {
    if (std::isinf(scores[i])) continue;
    const double score =
        row.parameter(0) * dot_in_doubles(query, keys.row(i, head, row.i3), keys.sizes[0]);
    scores[i] += cap == 0 ? score : cap * std::tanh(score / cap);
  }
  apply_softmax(scores);
  for (int64_t i = 0; i < keys.sizes[1]; ++i) {
    const double share = scores[i];
    const float* value = row.sources[2].row(i, head, row.i3);
    for (size_t d = 0; d < row.out.size(); ++d) row.out[d] += share * value[d];
  }
}

void softmax_row(const ResultRow& row) {
  const float* in = row.in(0);
  const float* mask = row.has(1) ? row.in(1) : nullptr;
  for (size_t i = 0; i < row.out.size(); ++i)
    row.out[i] = row.parameter(0) * in[i] + (mask != nullptr ? mask[i] : 0);
  apply_softmax(row.out);
}

void product_row(const ResultRow& row) {
  const DenseOperand& matrices = row.sources[0];
  const int64_t i2 = row.i2 / (row.sources[1].sizes[2] / matrices.sizes[2]);
  const int64_t i3 = row.i3 / (row.sources[1].sizes[3] / matrices.sizes[3]);
  for (int64_t i = 0; i < std::ssize(row.out); ++i)
    row.out[i] = dot_in_doubles(matrices.row(i, i2, i3), row.in(1), matrices.sizes[0]);
}

void norm_row(const ResultRow& row) {
  const auto count = static_cast<double>(row.out.size());
  std::copy_n(row.in(0), row.out.size(), row.out.begin());
  const double mean =
      row.node.op == "NORM" ? std::reduce(row.out.begin(), row.out.end()) / count : 0;
  double squares = 0;
  for (const double value : row.out) squares += (value - mean) * (value - mean);
  const double size = row.node.op == "L2_NORM" ? std::max(std::sqrt(squares), row.parameter(0))
                                               : std::sqrt(squares / count + row.parameter(0));
  for (double& value : row.out) value = (value - mean) / size;
}

// The words of its parameters that matter without YaRN.
enum RopeWord : uint8_t { kTurned = 1, kMode = 2, kBase = 5, kScale = 6, kYarn = 7, kFactor = 8 };
constexpr int32_t kNeoxMode = 2;

void rope_row(const ResultRow& row) {
  const float* in = row.in(0);
  std::copy_n(in, row.out.size(), row.out.begin());
  const int64_t pairs = row.node.parameters[kTurned] / 2;
  const bool neox = row.node.parameters[kMode] == kNeoxMode;
  for (int64_t i = 0; i < pairs; ++i) {
    const double frequency =
        row.parameter(kScale) *
        std::pow(row.parameter(kBase), -static_cast<double>(i) / static_cast<double>(pairs));
    const double angle =
        row.sources[1].values[row.i2] * frequency / (row.has(2) ? row.sources[2].values[i] : 1);
    const int64_t a = neox ? i : 2 * i;
    const int64_t b = neox ? i + pairs : a + 1;
    row.out[a] = row.parameter(kFactor) * (in[a] * std::cos(angle) - in[b] * std::sin(angle));
    row.out[b] = row.parameter(kFactor) * (in[a] * std::sin(angle) + in[b] * std::cos(angle));
  }
}

// A row of the result is one token, and an element one channel.
void convolution_row(const ResultRow& row) {
  const DenseOperand& taps = row.sources[1];
  for (int64_t i = 0; i < std::ssize(row.out); ++i)
    row.out[i] = dot_in_doubles(row.sources[0].row(i, row.i2) + row.i1, taps.row(i), taps.sizes[0]);
}

void lookup_row(const ResultRow& row) {
  const auto index = static_cast<int64_t>(row.sources[1].row(row.i2, row.i3)[row.i1]);
  std::copy_n(row.sources[0].row(index, row.i2, row.i3), row.out.size(), row.out.begin());
}

// The shapes may differ, and the order of the elements stays.
void copy_row(const ResultRow& row) {
  const auto& sizes = row.node.result.sizes;
  const int64_t first = sizes[0] * (row.i1 + sizes[1] * (row.i2 + sizes[2] * row.i3));
  std::copy_n(&row.sources[0].values[first], row.out.size(), row.out.begin());
}

using RowFunction = std::function<void(const ResultRow&)>;

RowFunction binary_rows(const std::function<double(double, double)>& combine) {
  return [=](const ResultRow& row) {
    const float* first = row.in(0);
    const float* second = row.in(1);
    for (size_t i = 0; i < row.out.size(); ++i)
      row.out[i] = combine(first[i], second[i % row.sources[1].sizes[0]]);
  };
}

// A GLU multiplies by a second source, or else by the other half of the row.
RowFunction activation_rows(double (*activation)(double)) {
  return [=](const ResultRow& row) {
    const float* gate = row.in(0);
    const float* up = row.has(1) ? row.in(1) : gate + row.out.size();
    const bool gated = row.node.op == "GLU";
    if (gated && !row.has(1) && row.node.parameters[1] != 0) std::swap(gate, up);
    for (size_t i = 0; i < row.out.size(); ++i)
      row.out[i] = activation(gate[i]) * (gated ? up[i] : 1);
  };
}

double exact_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double exact_silu(double x) { return x * exact_sigmoid(x); }
double exact_relu(double x) { return std::max(x, 0.0); }
double tanh_gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * x * (1 + 0.044715 * x * x)));
}

struct OpReference {
  size_t most_sources;  // a further one, such as attention's sinks, changes what it means
  RowFunction row;
};

const OpReference* reference_for(const OpShape& node) {
  static const std::map<std::string, OpReference> by_function = {
      {kFlashAttention, {4, attention_row}},
      {"SOFT_MAX", {2, softmax_row}},
      {kMulMat, {2, product_row}},
      {"NORM", {1, norm_row}},
      {"RMS_NORM", {1, norm_row}},
      {"L2_NORM", {1, norm_row}},
      {"ROPE", {3, rope_row}},
      {"SSM_CONV", {2, convolution_row}},
      {"GET_ROWS", {2, lookup_row}},
      {"CPY", {2, copy_row}},
      {"CONT", {1, copy_row}},
      {"ADD", {2, binary_rows(std::plus())}},
      {"MUL", {2, binary_rows(std::multiplies())}},
      {"DIV", {2, binary_rows(std::divides())}},
      {"SIGMOID", {1, activation_rows(exact_sigmoid)}},
      {"SILU", {1, activation_rows(exact_silu)}},
      {"SWIGLU", {2, activation_rows(exact_silu)}},
      {"RELU", {1, activation_rows(exact_relu)}},
      {"REGLU", {2, activation_rows(exact_relu)}},
      {"GELU", {1, activation_rows(tanh_gelu)}},
      {"GEGLU", {2, activation_rows(tanh_gelu)}},
  };
  const auto found = by_function.find(node.function);
  if (found == by_function.end() || node.sources.size() > found->second.most_sources)
    return nullptr;
  const auto& words = node.parameters;
  const bool alibi = (node.op == kFlashAttention || node.op == "SOFT_MAX") && words[1] != 0;
  const bool other_rope =
      node.op == "ROPE" && ((words[kMode] & ~kNeoxMode) != 0 || words[kYarn] != 0);
  const bool quantizes = node.result.format != "f32" && node.result.format != "f16";
  return alibi || other_rope || quantizes ? nullptr : &found->second;
}

}  // namespace

std::optional<DenseOperand> reference_result(const OpShape& node,
                                             std::span<const DenseOperand> sources,
                                             ThreadPool& pool) {
  const OpReference* reference = reference_for(node);
  if (reference == nullptr) return std::nullopt;
  const auto& sizes = node.result.sizes;
  DenseOperand result{sizes};
  result.values.resize(sizes[0] * result.rows());
  pool.for_each(result.rows(), [&](int64_t row, int /*thread*/) {
    std::vector<double> out(sizes[0]);
    reference->row(
        {node, sources, row % sizes[1], row / sizes[1] % sizes[2], row / sizes[1] / sizes[2], out});
    std::ranges::copy(out, &result.values[row * sizes[0]]);
  });
  return result;
}

}  // namespace tb
