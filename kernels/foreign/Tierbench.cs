// What a C# kernel is written against. It follows tierbench/kernel.h, which states the rules for
// each buffer. A `file:` arm is compiled together with this file and Entries.cs.
using System;

namespace Tierbench;

/// <summary>
/// Makes a kernel of <c>static float Name(int n, Weights* row, Activations* token)</c>. The pointers
/// may have any type. The activations are those that ggml pairs with the format.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class VecDotAttribute(string format) : Attribute
{
    public string Format => format;
}

public enum Exactness { Exact, Reordered, Requantized }

/// <summary>A gathered list of tokens, each a row in the activation format.</summary>
public unsafe struct Tokens
{
    public long Count;
    public void** Quantized;
}

/// <summary>One call of the matrix routine: a range of weight rows times a list of tokens.</summary>
public unsafe struct Product
{
    public void* Weights;  // the whole matrix, in the kernel's layout
    public long Rows;      // of the whole matrix
    public long K;
    public long RowBegin;  // a multiple of RowGranule
    public long RowEnd;    // a multiple of RowGranule, or Rows
    public Tokens Tokens;
    public void* Prepared;
    public float* Out;     // row r of token t goes to Out[t * OutStride + r]
    public long OutStride;
    public void* Scratch;  // this thread's own
}

/// <summary>
/// The full descriptor. Each class that derives from it is a kernel, and has one instance, which
/// several threads call at once. Override only the routines that it has.
/// </summary>
public abstract unsafe class Kernel
{
    public virtual string Name => GetType().Name;
    public abstract string WeightFormat { get; }
    /// <summary>Empty for the one that ggml pairs with the weights.</summary>
    public virtual string ActivationFormat => "";
    public virtual Exactness Exactness => Exactness.Reordered;

    public virtual int RowGranule => 1;
    public virtual int TokenGranule => 1;
    /// <summary>The fewest tokens that reach the routine's widest path.</summary>
    public virtual int TileTokens => 1;

    /// <summary>Mnemonics, between spaces, that must execute in every call.</summary>
    public virtual string Instructions => "";
    /// <summary>Further ones that must execute in a call with TileTokens tokens.</summary>
    public virtual string TileInstructions => "";

    public virtual long PackedBytes(long rows, long k) => 0;
    public virtual void Pack(void* plain, long rows, long k, void* packed) { }

    public virtual long PreparedBytes(long tokens, long k) => 0;
    public virtual void Prepare(in Tokens tokens, long k, long begin, long end, void* prepared) { }

    public virtual long ScratchBytes(long tokens, long k) => 0;
    public abstract void Multiply(in Product p);
}
