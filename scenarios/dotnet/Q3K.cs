// q3_k/dot in C#: one row times one token. Codes stay 4 above their values, and the activations'
// stored sums take that bias out again.
//
// .NET 10 has no 512-bit vpdpwssd, so with AVX-512 it does without VNNI.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using Tierbench;

unsafe struct Weights { public fixed byte High[32], Low[64], Scales[12]; public Half D; }

unsafe struct Activations { public float D; public fixed sbyte Qs[256]; public fixed short Sums[16]; }

static unsafe class Q3K
{
    const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

    [VecDot("q3_k")]
    static float Dot(int n, Weights* x, Activations* y)
    {
        if (!Avx2.IsSupported) return PlainDot(n, x, y);
        Vector256<float> total = default;
        for (; n > 0; n -= 256, ++x, ++y)
        {
            Vector256<short> scales = Scales(x);
            Vector256<int> sum = Avx512BW.IsSupported ? WideProducts(x, y, scales) : Products(x, y, scales);
            sum -= Avx2.MultiplyAddAdjacent(scales, Vector256.Load(y->Sums)) << 2;
            // There is no vcvtph2ps. A shift and a multiplication convert a finite half.
            float d = BitConverter.Int32BitsToSingle(*(short*)&x->D << 13 & unchecked((int)0x8fffe000)) *
                      BitConverter.Int32BitsToSingle(0x77800000);
            total = Fma.MultiplyAdd(Vector256.Create(d * y->D), Avx.ConvertToVector256Single(sum), total);
        }
        return Vector256.Sum(total);
    }

    [MethodImpl(Inline)]
    static Vector256<short> Scales(Weights* x)
    {
        var low = Avx2.ShiftRightLogicalVariable(Vector128.Create(*(ulong*)x->Scales).AsUInt32(), Vector128.Create(0u, 0, 4, 4));
        var high = Avx2.ShiftRightLogicalVariable(Vector128.Create(*(uint*)(x->Scales + 8)), Vector128.Create(0u, 2, 4, 6));
        var both = low & Vector128.Create(0x0f0f0f0fu) | high << 4 & Vector128.Create(0x30303030u);
        return Avx2.ConvertToVector256Int16(both.AsSByte() - Vector128.Create((sbyte)32));
    }

    [MethodImpl(Inline)]
    static Vector256<int> Products(Weights* x, Activations* y, Vector256<short> scales)
    {
        // Even groups go to the low lane and odd ones to the high, where a byte shuffle reaches them.
        scales = Avx2.Shuffle(scales.AsByte(), Vector256.Create(Vector128.Create((byte)0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15))).AsInt16();
        Vector256<byte> byLane = Avx2.Permute4x64(scales.AsInt64(), 0xd8).AsByte();
        Vector256<ushort> high = Vector256.Load((ushort*)x->High);
        Vector256<ushort> first = Vector256.Load((ushort*)x->Low), second = Vector256.Load((ushort*)(x->Low + 32));
        Vector256<int> even = default, odd = default;
        even = Add(even, first, high << 2, y->Qs, byLane, 0x0100);
        odd = Add(odd, first >>> 2, high << 1, y->Qs + 32, byLane, 0x0302);
        even = Add(even, first >>> 4, high, y->Qs + 64, byLane, 0x0504);
        odd = Add(odd, first >>> 6, high >>> 1, y->Qs + 96, byLane, 0x0706);
        even = Add(even, second, high >>> 2, y->Qs + 128, byLane, 0x0908);
        odd = Add(odd, second >>> 2, high >>> 3, y->Qs + 160, byLane, 0x0b0a);
        even = Add(even, second >>> 4, high >>> 4, y->Qs + 192, byLane, 0x0d0c);
        odd = Add(odd, second >>> 6, high >>> 5, y->Qs + 224, byLane, 0x0f0e);
        return even + odd;
    }

    [MethodImpl(Inline)]
    static Vector256<int> Add(Vector256<int> sum, Vector256<ushort> low, Vector256<ushort> high, sbyte* a,
                              Vector256<byte> scales, ushort place)
    {
        Vector256<ushort> codes = low & Vector256.Create((ushort)0x0303) | high & Vector256.Create((ushort)0x0404);
        Vector256<short> pairs = Avx2.MultiplyAddAdjacent(codes.AsByte(), Vector256.Load(a));
        Vector256<short> scale = Avx2.Shuffle(scales, Vector256.Create(place).AsByte()).AsInt16();
        return AvxVnni.IsSupported ? AvxVnni.MultiplyWideningAndAdd(sum, pairs, scale)
                                   : sum + Avx2.MultiplyAddAdjacent(pairs, scale);
    }

    [MethodImpl(Inline)]
    static Vector256<int> WideProducts(Weights* x, Activations* y, Vector256<short> scales)
    {
        // The upper half of each vector is for the next 32 weights.
        Vector512<ushort> high = Twice(x->High, 1), first = Twice(x->Low, 2), second = Twice(x->Low + 32, 2);
        Vector512<short> all = scales.ToVector512Unsafe();
        Vector512<int> sum = Scaled(first, high << 2, y->Qs, all, 0) + Scaled(first >>> 4, high, y->Qs + 64, all, 4) +
                             Scaled(second, high >>> 2, y->Qs + 128, all, 8) +
                             Scaled(second >>> 4, high >>> 4, y->Qs + 192, all, 12);
        return sum.GetLower() + sum.GetUpper();
    }

    [MethodImpl(Inline)]
    static Vector512<ushort> Twice(byte* bytes, ushort shift) =>
        Avx512BW.ShiftRightLogicalVariable(Avx512DQ.BroadcastVector256ToVector512((uint*)bytes).AsUInt16(),
                                           Vector512.Create(Vector256<ushort>.Zero, Vector256.Create(shift)));

    [MethodImpl(Inline)]
    static Vector512<int> Scaled(Vector512<ushort> low, Vector512<ushort> high, sbyte* a, Vector512<short> scales, short group)
    {
        Vector512<ushort> codes = low & Vector512.Create((ushort)0x0303) | high & Vector512.Create((ushort)0x0404);
        Vector512<short> groups = Vector512.Create(group) +
            Vector512.Create((short)0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3);
        return Avx512BW.MultiplyAddAdjacent(Avx512BW.MultiplyAddAdjacent(codes.AsByte(), Vector512.Load(a)),
                                            Avx512BW.PermuteVar32x16(scales, groups));
    }

    static float PlainDot(int n, Weights* x, Activations* y)
    {
        float total = 0;
        for (; n > 0; n -= 256, ++x, ++y)
        {
            int sum = 0;
            for (int i = 0; i < 256; ++i)
            {
                int g = i / 16;
                int scale = (x->Scales[g % 8] >> g / 8 * 4 & 15) + 16 * (x->Scales[8 + g % 4] >> g / 4 * 2 & 3) - 32;
                int code = (x->Low[i / 128 * 32 + i % 32] >> i / 32 % 4 * 2 & 3) + 4 * (x->High[i % 32] >> i / 32 & 1);
                sum += scale * (code - 4) * y->Qs[i];
            }
            total += (float)x->D * y->D * sum;
        }
        return total;
    }
}
