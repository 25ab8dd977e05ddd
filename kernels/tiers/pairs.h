// Extends the tier's operations on registers to vectors that take several.
#pragma once

#include "tiers/lanes.h"

// Lifts an operation that works on each register by itself. Use it after the register forms.
#define TB_ON_PAIRS(name)                                                                    \
  template <class H, class... Others>                                                        \
  TB_INLINE auto name(Pair<H> first, Pair<Others>... others) {                               \
    return Pair<decltype(name(first.low, others.low...))>{name(first.low, others.low...),    \
                                                          name(first.high, others.high...)}; \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define TB_PAIR_OPERATOR(op)                                                 \
  template <class H>                                                         \
  TB_INLINE auto operator op(Pair<H> a, Pair<H> b) {                         \
    return Pair<decltype(a.low op b.low)>{a.low op b.low, a.high op b.high}; \
  }                                                                          \
  template <class H>                                                         \
  TB_INLINE auto operator op(Pair<H> a, Element<H> b) {                      \
    return Pair<decltype(a.low op b)>{a.low op b, a.high op b};              \
  }

#define TB_PAIR_ARITHMETIC(op)                         \
  TB_PAIR_OPERATOR(op)                                 \
  template <class H, class Other>                      \
  TB_INLINE void operator op##=(Pair<H>& a, Other b) { \
    a = a op b;                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace tb::simd {

TB_PAIR_ARITHMETIC(+)
TB_PAIR_ARITHMETIC(-)
TB_PAIR_ARITHMETIC(*)
TB_PAIR_ARITHMETIC(/)
TB_PAIR_ARITHMETIC(&)
TB_PAIR_ARITHMETIC(|)
TB_PAIR_ARITHMETIC(^)
TB_PAIR_ARITHMETIC(<<)
TB_PAIR_ARITHMETIC(>>)
TB_PAIR_OPERATOR(==)
TB_PAIR_OPERATOR(>)
TB_PAIR_OPERATOR(<)

template <class H>
TB_INLINE H low(Pair<H> v) {
  return v.low;
}

template <class H>
TB_INLINE H high(Pair<H> v) {
  return v.high;
}

template <class H>
TB_INLINE void pin(Pair<H>& v) {
  pin(v.low);
  pin(v.high);
}

TB_ON_PAIRS(to_floats)
TB_ON_PAIRS(truncate)
TB_ON_PAIRS(round_even)
TB_ON_PAIRS(fma)
TB_ON_PAIRS(min)
TB_ON_PAIRS(max)
TB_ON_PAIRS(abs)
TB_ON_PAIRS(lookup)
TB_ON_PAIRS(interleave_low)
TB_ON_PAIRS(interleave_high)
TB_ON_PAIRS(narrow)
TB_ON_PAIRS(madd_bytes)
TB_ON_PAIRS(madd_words)
TB_ON_PAIRS(add_madd_words)
TB_ON_PAIRS(dot_unsigned)
TB_ON_PAIRS(dot_signed)

}  // namespace tb::simd
