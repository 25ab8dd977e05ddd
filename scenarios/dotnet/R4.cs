// q8_0/r4 in C#: four interleaved rows times one token, in panels that stay in L2.
//
// It differs where .NET 10 has no instruction. There is no vcvtph2ps, so scales are converted by a
// shift and a multiplication; and no 512-bit vpdpbusd, so with VNNI it stays at 256 bits.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using Tierbench;

unsafe struct Block { public short D; public fixed sbyte Qs[32]; }

sealed unsafe class R4 : Kernel
{
    const int Rows = 4;
    const long PanelBytes = 256 * 1024;
    const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

    public override string WeightFormat => "q8_0";
    public override int RowGranule => Rows;
    public override string Instructions =>
        AvxVnni.IsSupported ? "vpdpbusd" : Avx2.IsSupported ? "vpmaddubsw" : "";

    public override long PackedBytes(long rows, long k) =>
        (rows + Rows - 1) / Rows * Rows * (k / 32) * sizeof(Block);

    public override void Pack(void* plain, long rows, long k, void* packed)
    {
        long blocks = k / 32;
        var target = (Block*)packed;
        for (long first = 0; first < rows; first += Rows)
        {
            for (long b = 0; b < blocks; ++b)
            {
                for (long row = first; row < first + Rows; ++row)
                    *target++ = row < rows ? ((Block*)plain)[row * blocks + b] : default;
            }
        }
    }

    public override void Multiply(in Product p)
    {
        long blocks = p.K / 32;
        long panel = Math.Max(1, PanelBytes / (Rows * blocks * sizeof(Block))) * Rows;
        for (long first = p.RowBegin; first < p.RowEnd; first += panel)
        {
            long last = Math.Min(p.RowEnd, first + panel);
            for (long t = 0; t < p.Tokens.Count; ++t)
            {
                for (long row = first; row < last; row += Rows)
                {
                    var sums = Dot((Block*)p.Weights + row * blocks, (Block*)p.Tokens.Quantized[t], blocks);
                    float* results = p.Out + t * p.OutStride + row;
                    if (row + Rows <= last) sums.Store(results);
                    else for (int r = 0; row + r < last; ++r) results[r] = sums[r];
                }
            }
        }
    }

    static Vector128<float> Dot(Block* w, Block* a, long blocks)
    {
        if (!Avx2.IsSupported) return PlainDot(w, a, blocks);
        Vector256<float> s0 = default, s1 = default, s2 = default, s3 = default;
        if (Avx512BW.IsSupported && !AvxVnni.IsSupported)
        {
            Vector512<float> t0 = default, t1 = default, t2 = default, t3 = default;
            for (; blocks >= 2; blocks -= 2, w += 2 * Rows, a += 2)
            {
                Vector512<sbyte> codes = Pair(a, a + 1);
                Vector512<byte> magnitudes = Avx512BW.Abs(codes);
                Vector512<sbyte> negative = Vector512.LessThan(codes, Vector512<sbyte>.Zero);
                Vector512<float> scales = Scales(a, a + 1);
                t0 = Step(t0, w, magnitudes, negative, scales);
                t1 = Step(t1, w + 1, magnitudes, negative, scales);
                t2 = Step(t2, w + 2, magnitudes, negative, scales);
                t3 = Step(t3, w + 3, magnitudes, negative, scales);
            }
            s0 = t0.GetLower() + t0.GetUpper();
            s1 = t1.GetLower() + t1.GetUpper();
            s2 = t2.GetLower() + t2.GetUpper();
            s3 = t3.GetLower() + t3.GetUpper();
        }
        for (; blocks > 0; --blocks, w += Rows, ++a)
        {
            Vector256<sbyte> codes = Vector256.Load(a->Qs);
            Vector256<byte> magnitudes = Avx2.Abs(codes);
            // One conversion serves the scales of all four rows.
            long halves = (ushort)w[0].D | (long)(ushort)w[1].D << 16 | (long)(ushort)w[2].D << 32 | (long)w[3].D << 48;
            Vector256<float> scales = ToFloats(Vector256.Create(*(int*)a)) *
                                      ToFloats(Avx2.ConvertToVector256Int32(Vector128.Create(halves).AsInt16()));
            s0 = Step(s0, w, magnitudes, codes, Avx.Permute(scales, 0x00));
            s1 = Step(s1, w + 1, magnitudes, codes, Avx.Permute(scales, 0x55));
            s2 = Step(s2, w + 2, magnitudes, codes, Avx.Permute(scales, 0xaa));
            s3 = Step(s3, w + 3, magnitudes, codes, Avx.Permute(scales, 0xff));
        }
        Vector256<float> totals = Avx.HorizontalAdd(Avx.HorizontalAdd(s0, s1), Avx.HorizontalAdd(s2, s3));
        return totals.GetLower() + totals.GetUpper();
    }

    // The finite half in the low word of each lane.
    [MethodImpl(Inline)]
    static Vector256<float> ToFloats(Vector256<int> halves) =>
        (halves << 16 >> 3 & Vector256.Create(unchecked((int)0x8fffe000))).AsSingle() *
        Vector256.Create(0x77800000).AsSingle();

    // The weights take the activations' signs, so the rows share one set of magnitudes.
    [MethodImpl(Inline)]
    static Vector256<float> Step(Vector256<float> sum, Block* w, Vector256<byte> magnitudes,
                                 Vector256<sbyte> signs, Vector256<float> scale)
    {
        Vector256<sbyte> signed = Avx2.Sign(Vector256.Load(w->Qs), signs);
        Vector256<int> products = AvxVnni.IsSupported
            ? AvxVnni.MultiplyWideningAndAdd(Vector256<int>.Zero, magnitudes, signed)
            : Avx2.MultiplyAddAdjacent(Avx2.MultiplyAddAdjacent(magnitudes, signed), Vector256<short>.One);
        return Fma.MultiplyAdd(scale, Avx.ConvertToVector256Single(products), sum);
    }

    [MethodImpl(Inline)]
    static Vector512<sbyte> Pair(Block* first, Block* second) =>
        Vector512.Create(Vector256.Load(first->Qs), Vector256.Load(second->Qs));

    [MethodImpl(Inline)]
    static Vector512<float> Scales(Block* first, Block* second)
    {
        Vector512<int> halves = Vector512.Create(Vector256.Create(*(int*)first), Vector256.Create(*(int*)second));
        return (halves << 16 >> 3 & Vector512.Create(unchecked((int)0x8fffe000))).AsSingle() *
               Vector512.Create(0x77800000).AsSingle();
    }

    [MethodImpl(Inline)]
    static Vector512<float> Step(Vector512<float> sum, Block* w, Vector512<byte> magnitudes,
                                 Vector512<sbyte> negative, Vector512<float> scales)
    {
        Vector512<sbyte> weights = Pair(w, w + Rows);
        Vector512<short> pairs =
            Avx512BW.MultiplyAddAdjacent(magnitudes, Vector512.ConditionalSelect(negative, -weights, weights));
        Vector512<int> products = Avx512BW.MultiplyAddAdjacent(pairs, Vector512<short>.One);
        return Avx512F.FusedMultiplyAdd(Scales(w, w + Rows) * scales, Avx512F.ConvertToVector512Single(products), sum);
    }

    static Vector128<float> PlainDot(Block* w, Block* a, long blocks)
    {
        float* sums = stackalloc float[Rows];
        for (; blocks > 0; --blocks, ++a)
        {
            for (int r = 0; r < Rows; ++r, ++w)
            {
                int products = 0;
                for (int i = 0; i < 32; ++i) products += w->Qs[i] * a->Qs[i];
                sums[r] += (float)*(Half*)w * (float)*(Half*)a * products;
            }
        }
        return Vector128.Load(sums);
    }
}
