#include "proof/parity_call.h"

#include <cstring>

#include "machine/float_control.h"
#include "support/sizes.h"

namespace tb {
namespace {

// No case needs a tenth of this, so a larger size is the size function's mistake.
constexpr size_t kLargestBuffer = size_t{8} << 30;

void require_clean(bool clean, const char* complaint) {
  if (!clean) throw ProofFailure(Failure::kStrayWrite, complaint);
}

}  // namespace

void run_step(const Announce& announce, const std::string& step,
              const std::function<void()>& body) {
  if (announce) announce(step);
  try {
    body();
  } catch (const ProofFailure& failure) {
    throw ProofFailure(failure.kind, step + ": " + failure.what(), failure.out_of_memory);
  }
}

void call_kernel(const char* routine, const std::function<void()>& call) {
  const FloatControl before = FloatControl::current();
  try {
    call();
  } catch (const std::exception& error) {
    throw ProofFailure(Failure::kCrash, std::string(routine) + " threw " + error.what(),
                       dynamic_cast<const std::bad_alloc*>(&error) != nullptr);
  }
  const std::string change = FloatControl::current().change_from(before);
  before.restore();
  if (!change.empty()) throw ProofFailure(Failure::kFloatControl, routine + (" " + change));
}

void GuardedCall::load(const Operands& operands, Position position) {
  position_ = position;
  const int64_t rows = operands.weights.size();
  product = {.rows = rows, .k = operands.k, .row_end = rows, .out_stride = rows};
  load_weights(operands.weights);
  load_tokens(operands.tokens);
  place_scratch();

  // A wider stride leaves poison between the tokens' results, where a stray write shows.
  if (position == Position::kUnaligned)
    product.out_stride += 1 + static_cast<int64_t>(random_.below(17));
  const int64_t floats = (product.tokens.count - 1) * product.out_stride + rows;
  output_ = out_.place(floats * sizeof(float), alignof(float), position);
  product.out = reinterpret_cast<float*>(output_.data());
  if (kernel_.prepare != nullptr) prepare();
}

void GuardedCall::load_weights(const RowList& rows) {
  const size_t row_bytes = rows.distinct.front().size();
  weights = plain_.place(rows.size() * row_bytes, 1, position_);
  for (size_t r = 0; r < rows.order.size(); ++r)
    std::memcpy(&weights[r * row_bytes], rows.distinct[rows.order[r]].data(), row_bytes);
  plain_.seal();
  if (kernel_.pack != nullptr) {
    const Bytes packed = packed_.place(size_from("packed_bytes", kernel_.packed_bytes, rows.size()),
                                       sizes::kLine, position_);
    call_kernel("pack",
                [&] { kernel_.pack(weights.data(), rows.size(), product.k, packed.data()); });
    require_clean(packed_.margins_intact(), "pack writes outside its buffer");
    packed_.seal();
    weights = packed;
  }
  product.weights = weights.data();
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
  product.tokens = {tokens.size(), list};
}

void GuardedCall::prepare() {
  const size_t size = size_from("prepared_bytes", kernel_.prepared_bytes, product.tokens.count);
  prepared = prepared_.place(size, sizes::kLine, position_);
  product.prepared = prepared.data();
  for (const auto& piece : pieces(product.tokens.count, kernel_.token_granule)) {
    call_kernel("prepare", [&] {
      kernel_.prepare(product.tokens, product.k, piece.first, piece.second, prepared.data());
    });
  }
  require_clean(prepared_.margins_intact(), "prepare writes outside its buffer");
}

// The levels size scratch for their longest list of tokens and use it for shorter ones. So a call
// must fit in the least that the kernel asks for at any larger count.
void GuardedCall::place_scratch() {
  if (kernel_.scratch_bytes == nullptr) return;
  size_t size = size_from("scratch_bytes", kernel_.scratch_bytes, product.tokens.count);
  for (const int64_t more : {1, 32, 512}) {
    size = std::min(size, kernel_.scratch_bytes(product.tokens.count + more, product.k));
  }
  product.scratch = scratch_.place(size, sizes::kLine, position_).data();
}

std::vector<float> GuardedCall::multiply() {
  if (kernel_.prepare != nullptr) prepared_.seal();
  std::vector<float> results(product.tokens.count * product.rows);
  for (const auto& [begin, end] : pieces(product.rows, kernel_.row_granule)) {
    place_scratch();  // another thread's scratch would hold nothing from the last piece
    tb_product piece = product;
    piece.row_begin = begin;
    piece.row_end = end;
    call_kernel("multiply", [&] { kernel_.multiply(&piece); });

    for (int64_t t = 0; t < piece.tokens.count; ++t) {
      const std::span written(piece.out + t * piece.out_stride + begin, end - begin);
      std::ranges::copy(written, &results[t * piece.rows + begin]);
      poison(std::as_writable_bytes(written));
    }
    require_clean(is_poison(output_) && out_.margins_intact(),
                  "multiply writes output outside the rows it was given");
    require_clean(scratch_.margins_intact(), "multiply writes outside its scratch");
  }
  return results;
}

void GuardedCall::prepare_unchecked() const {
  call_kernel("prepare", [&] {
    kernel_.prepare(product.tokens, product.k, 0, product.tokens.count, prepared.data());
  });
}

void GuardedCall::multiply_unchecked() const {
  call_kernel("multiply", [&] { kernel_.multiply(&product); });
}

size_t GuardedCall::size_from(const char* routine, size_t (*bytes)(int64_t, int64_t),
                              int64_t count) const {
  size_t size = 0;
  call_kernel(routine, [&] { size = bytes(count, product.k); });
  if (size <= kLargestBuffer) return size;
  throw ProofFailure(Failure::kCrash, routine + (" asked for " + std::to_string(size) + " bytes"));
}

// Up to three ranges that cover [0, count) and meet at multiples of the granule, in any order.
std::vector<std::pair<int64_t, int64_t>> GuardedCall::pieces(int64_t count, int64_t granule) {
  std::vector<std::pair<int64_t, int64_t>> ranges;
  int64_t end = count;
  while (position_ == Position::kUnaligned && end > granule && ranges.size() < 2) {
    const int64_t cut = granule * static_cast<int64_t>(1 + random_.below((end - 1) / granule));
    ranges.emplace_back(cut, end);
    end = cut;
  }
  ranges.emplace_back(0, end);
  random_.shuffle(ranges);
  return ranges;
}

}  // namespace tb
