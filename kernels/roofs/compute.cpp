// Tiers: simd avx512bf16
//
// Compute roofs: the sequences that kernels are made of, with nothing else in the loop.
#include "roofs/chains.h"
#include "tiers/partial_sums.h"

namespace tb::roofs::compute {

using namespace simd;

constexpr int kN = kRegisterBytes;

TB_INLINE I32<kN> signed_dot(I32<kN> sums, Bytes w, Bytes a) { return dot_signed(sums, w, a); }

TB_INLINE I32<kN> unsigned_dot(I32<kN> sums, Bytes w, Bytes a) {
  return dot_unsigned(sums, as<uint8_t>(w), a);
}

TB_INLINE I16<kN> int16_sums(I16<kN> sums, Bytes w, Bytes a) {
  return sums + madd_bytes(as<uint8_t>(w), a);
}

TB_INLINE Bytes table_lookup(Bytes sums, Bytes w, Bytes a) { return sums + lookup(a, w); }

TB_INLINE F32<kN> float_fma(F32<kN> sums, Bytes w, Bytes a) {
  return fma(as<float>(w), as<float>(a), sums);
}

TB_REGISTER_SEQUENCE("float_fma", float_fma, kN / 4);
TB_REGISTER_SEQUENCE("signed_dot", signed_dot, kN);
TB_REGISTER_SEQUENCE("unsigned_dot", unsigned_dot, kN);
TB_REGISTER_SEQUENCE("int16_sums", int16_sums, kN);
// Two lookups, a low and a high part, apply four one-bit weights to each byte.
TB_REGISTER_SEQUENCE("lookup", table_lookup, 2 * kN);

}  // namespace tb::roofs::compute
