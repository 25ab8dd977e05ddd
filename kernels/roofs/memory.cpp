// Tiers: plain simd
//
// The bandwidth roof: loads and nothing else.
#include <cstddef>

#include "tiers/vector.h"

// Four streams, because one alone leaves a core's prefetchers short of what memory can deliver.
extern "C" int32_t tb_read_memory(const void* data, size_t bytes) {
  using namespace tb::simd;
  using Words = I32<kRegisterBytes>;
  constexpr int kStreams = 4;
  constexpr int kStepBytes = 128;
  const size_t stream_bytes = bytes / kStreams;
  const char* const first = static_cast<const char*>(data);
  Words last{};
  for (const char* at = first; at != first + stream_bytes; at += kStepBytes) {
    unroll<kStreams * kStepBytes / kRegisterBytes>([&](auto i) {
      constexpr int kOffset = i * kRegisterBytes;
      last = load<Words>(at + kOffset / kStepBytes * stream_bytes + kOffset % kStepBytes);
      pin(last);
    });
  }
  return last[0];
}
