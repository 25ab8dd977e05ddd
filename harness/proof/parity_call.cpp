#include "proof/parity_call.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstring>

#include "machine/float_control.h"

namespace tb {
namespace {

constexpr size_t kPromisedAlignment = 64;
// No case needs a tenth of this. More is a mistake in a size function, and no lack of memory.
constexpr size_t kLargestBuffer = size_t{8} << 30;

}  // namespace

bool address_space_is_limited() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void call_kernel(const char* routine, const std::function<void()>& call) {
  try {
    call();
  } catch (const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr && address_space_is_limited()) throw;
    throw KernelFault(std::string(routine) + " threw " + error.what());
  }
}

void GuardedCall::call(const char* routine, const std::function<void()>& body) {
  const FloatControl before = FloatControl::current();
  call_kernel(routine, body);
  const FloatControl after = FloatControl::current();
  before.restore();
  const std::string change = after.change_from(before);
  if (!change.empty() && float_control_change_.empty())
    float_control_change_ = std::string(routine) + " " + change;
}

size_t GuardedCall::size_from(const char* routine, size_t (*bytes)(int64_t, int64_t),
                              int64_t count) {
  size_t size = 0;
  call(routine, [&] { size = bytes(count, product_.k); });
  if (size > kLargestBuffer)
    throw KernelFault(std::string(routine) + " asked for " + std::to_string(size) + " bytes");
  return size;
}

void GuardedCall::load(const Operands& operands, Position position, bool split) {
  position_ = position;
  split_ = split;
  const int64_t rows = operands.weights.size();
  product_ = {.rows = rows, .k = operands.k, .row_end = rows, .out_stride = rows};
  load_weights(operands.weights);
  load_tokens(operands.tokens);
  place_scratch();

  // The gaps between tokens are canaries.
  if (split) product_.out_stride += 1 + static_cast<int64_t>(random_.below(17));
  const int64_t floats = (product_.tokens.count - 1) * product_.out_stride + rows;
  output_ = out_.place(floats * sizeof(float), alignof(float), position);
  product_.out = reinterpret_cast<float*>(output_.data());
}

void GuardedCall::load_weights(const RowList& rows) {
  const size_t row_bytes = rows.distinct.front().size();
  weights_ = plain_.place(rows.size() * row_bytes, 1, position_);
  for (size_t r = 0; r < rows.order.size(); ++r) {
    std::memcpy(&weights_[r * row_bytes], rows.distinct[rows.order[r]].data(), row_bytes);
  }
  plain_.seal();
  if (kernel_.pack != nullptr) {
    const Bytes packed = packed_.place(size_from("packed_bytes", kernel_.packed_bytes, rows.size()),
                                       kPromisedAlignment, position_);
    call("pack", [&] { kernel_.pack(weights_.data(), rows.size(), product_.k, packed.data()); });
    expect_clean(packed_.margins_intact(), "pack writes outside its buffer");
    packed_.seal();
    weights_ = packed;
  }
  product_.weights = weights_.data();
}

void GuardedCall::load_tokens(const RowList& tokens) {
  while (token_rows_.size() < tokens.distinct.size()) token_rows_.emplace_back();
  std::vector<const void*> rows;
  for (const Row& row : tokens.distinct) {
    GuardedBuffer& buffer = token_rows_[rows.size()];
    rows.push_back(
        std::memcpy(buffer.place(row.size(), 1, position_).data(), row.data(), row.size()));
    buffer.seal();
  }
  auto* list = reinterpret_cast<const void**>(
      token_list_.place(tokens.size() * sizeof(void*), alignof(void*), position_).data());
  std::ranges::transform(tokens.order, list, [&](uint32_t index) { return rows[index]; });
  product_.tokens = {tokens.size(), list};
}

// Scratch sized for a longer list must serve too, so this takes the least of several sizes.
void GuardedCall::place_scratch() {
  if (kernel_.scratch_bytes == nullptr) return;
  size_t size = size_from("scratch_bytes", kernel_.scratch_bytes, product_.tokens.count);
  for (const int64_t more : {1, 32, 512}) {
    size = std::min(size, kernel_.scratch_bytes(product_.tokens.count + more, product_.k));
  }
  product_.scratch = scratch_.place(size, kPromisedAlignment, position_).data();
}

Bytes GuardedCall::prepare() {
  if (kernel_.prepare == nullptr) return {};
  const Bytes prepared =
      prepared_.place(size_from("prepared_bytes", kernel_.prepared_bytes, product_.tokens.count),
                      kPromisedAlignment, position_);
  for (const auto& piece : pieces(product_.tokens.count, kernel_.token_granule)) {
    call("prepare", [&] {
      kernel_.prepare(product_.tokens, product_.k, piece.first, piece.second, prepared.data());
    });
  }
  expect_clean(prepared_.margins_intact(), "prepare writes outside its buffer");
  prepared_.seal();
  product_.prepared = prepared.data();
  return prepared;
}

std::vector<float> GuardedCall::multiply() {
  std::vector<float> results(product_.tokens.count * product_.rows);
  for (const auto& [begin, end] : pieces(product_.rows, kernel_.row_granule)) {
    multiply_rows(begin, end, results);
  }
  return results;
}

void GuardedCall::multiply_rows(int64_t begin, int64_t end, std::vector<float>& results) {
  place_scratch();  // another thread's scratch would hold nothing from the last piece
  tb_product piece = product_;
  piece.row_begin = begin;
  piece.row_end = end;
  call("multiply", [&] { kernel_.multiply(&piece); });

  const size_t bytes = (end - begin) * sizeof(float);
  for (int64_t t = 0; t < piece.tokens.count; ++t) {
    float* written = piece.out + t * piece.out_stride + begin;
    std::memcpy(&results[t * piece.rows + begin], written, bytes);
    std::memset(written, static_cast<int>(kPoison), bytes);
  }
  expect_clean(is_poison(output_) && out_.margins_intact(),
               "multiply writes output outside the rows it was given");
  expect_clean(scratch_.margins_intact(), "multiply writes outside its scratch");
}

// Up to three ranges that cover [0, count) and meet at multiples of the granule, in any order.
std::vector<std::pair<int64_t, int64_t>> GuardedCall::pieces(int64_t count, int64_t granule) {
  std::vector<std::pair<int64_t, int64_t>> ranges;
  int64_t end = count;
  while (split_ && end > granule && ranges.size() < 2) {
    const int64_t cut = granule * static_cast<int64_t>(1 + random_.below((end - 1) / granule));
    ranges.emplace_back(cut, end);
    end = cut;
  }
  ranges.emplace_back(0, end);
  random_.shuffle(ranges);
  return ranges;
}

void GuardedCall::expect_clean(bool clean, const char* complaint) {
  if (!clean && stray_write_.empty()) stray_write_ = complaint;
}

}  // namespace tb
