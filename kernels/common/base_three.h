// Reads a block of PTQ1_0 or TQ1_0 in element order, with loads that stay inside the block.
#pragma once

#include <initializer_list>

#include "tiers/fractions.h"
#include "tiers/hot_loop.h"

namespace tb::simd {

// Where the elements of a block lie.
template <class Block>
struct BaseThreeMap {
  struct Place {
    int byte;
    int factor;  // the power of three that moves the element's digit to the front
    int run;     // the distance to the byte's next element
  };

  static constexpr Place place(int element) {
    int byte = 0;
    int run = sizeof(Block::head);
    for (const int next : {int{sizeof(Block::middle)}, int{sizeof(Block::tail)}}) {
      if (element < 5 * run) break;
      element -= 5 * run;
      byte += run;
      run = next;
    }
    int factor = 1;
    for (int digit = 0; digit < element / run; ++digit) factor *= 3;
    return {byte + element % run, factor, run};
  }

  // The first of the 16 bytes that are loaded for this element's lane.
  static constexpr int window(int element) {
    return std::min(place(element / 16 * 16).byte / 16 * 16, int{sizeof(Block)} - 16);
  }

  template <class Test>
  static constexpr bool all(int first, int count, Test test) {
    for (int element = first; element < first + count; ++element) {
      if (!test(element)) return false;
    }
    return true;
  }
};

// The window of each lane of elements [kFirst, kFirst + N), in the fewest loads.
template <int N, int kFirst, class Block>
TB_INLINE U8<N> load_windows(const Block& block) {
  using Map = BaseThreeMap<Block>;
  constexpr int kStart = Map::window(kFirst);
  if constexpr (Map::all(kFirst, N,
                         [](int e) { return Map::window(e) == kStart + (e - kFirst) / 16 * 16; })) {
    return load<U8<N>>(reinterpret_cast<const char*>(&block) + kStart);
  } else if constexpr (Map::all(kFirst, N, [](int e) { return Map::window(e) == kStart; })) {
    return repeat<N>(load_windows<16, kFirst>(block));
  } else if constexpr (Map::all(kFirst, N / 2,
                                [](int e) { return Map::window(e) == Map::window(e + N / 2); })) {
    return repeat<N>(load_windows<N / 2, kFirst>(block));
  } else {
    return concat(load_windows<N / 2, kFirst>(block), load_windows<N / 2, kFirst + N / 2>(block));
  }
}

// The byte that holds each of the elements [kFirst, kFirst + N).
template <int N, int kFirst, class Block>
TB_INLINE U8<N> bytes_of_elements(const Block& block) {
  using Map = BaseThreeMap<Block>;
  constexpr auto kIndex = [](int e) { return Map::place(e).byte - Map::window(e); };
  if constexpr (Map::all(kFirst, N, [=](int e) { return kIndex(e) == e % 16; })) {
    return load_windows<N, kFirst>(block);
  } else {
    constexpr auto kIndices = generate<U8<N>>(kIndex, kFirst);
    return lookup(load_windows<N, kFirst>(block), kIndices);
  }
}

// Gives each element's byte with the element's digit in front, as tiers/fractions.h takes it.
// Elements must be read in order, kBytes to a register.
template <class Block, int kBytes = kRegisterBytes>
class Fractions {
 public:
  TB_INLINE explicit Fractions(const Block& block) : block_(block) {}

  template <int N, int kFirst>
  TB_INLINE I8<N> read() {
    if constexpr (N > kBytes) {
      const auto first = read<N / 2, kFirst>();
      return concat(first, read<N / 2, kFirst + N / 2>());
    } else {
      registers_[kFirst / kBytes] = compute<kFirst>();
      return as<int8_t>(registers_[kFirst / kBytes]);
    }
  }

 private:
  using Map = BaseThreeMap<Block>;
  using Bytes = U8<kBytes>;

  template <int kFirst>
  TB_INLINE Bytes compute() {
    constexpr auto kPlace = Map::place(kFirst);
    if constexpr (kPlace.run < kBytes || kHasByteMultiply) {
      constexpr auto kFactors = generate<Bytes>([](int e) { return Map::place(e).factor; }, kFirst);
      return multiply_bytes(bytes_of_elements<kBytes, kFirst>(block_) ^ 0x80, kFactors);
    } else if constexpr (kPlace.factor == 1) {
      return bytes_of_elements<kBytes, kFirst>(block_) ^ 0x80;
    } else {
      // Two additions. Unpinned, the compiler would multiply the first register by 9, 27 and 81.
      const Bytes earlier = registers_[(kFirst - kPlace.run) / kBytes];
      return pinned(earlier + earlier + earlier);
    }
  }

  const Block& block_;
  Bytes registers_[Block::kElements / kBytes];
};

}  // namespace tb::simd
