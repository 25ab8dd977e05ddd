// Tiers: avx512bw avx512vnni
//
// The roof of the kernels that look up words, at vpermi2w's six one-bit weights for each.
#include "roofs/chains.h"
#include "tiers/x86/word_tables.h"

namespace tb::roofs::word_lookup {

using namespace simd;

TB_INLINE I16<64> six_weights(I16<64> sums, Bytes w, Bytes a) {
  return sums + lookup_words(as<int16_t>(w), as<int16_t>(a), as<uint16_t>(w));
}

TB_REGISTER_SEQUENCE("word_lookup", six_weights, 6 * 32);

}  // namespace tb::roofs::word_lookup
