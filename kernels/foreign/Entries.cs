// How the harness reaches the kernels of an assembly: through dotnet.h, and by running it to have
// them described.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Tierbench;

// Like ggml, it visits 16 rows for each token in turn, so that they stay in cache.
sealed unsafe class LiftedVecDot(MethodInfo method, string format) : Kernel
{
    readonly delegate*<int, void*, void*, float> dot =
        (delegate*<int, void*, void*, float>)method.MethodHandle.GetFunctionPointer();

    public override string Name => method.Name;
    public override string WeightFormat => format;
    public override void Multiply(in Product p) => throw new NotSupportedException();

    public void Multiply(in Product p, long rowBytes)
    {
        for (long first = p.RowBegin; first < p.RowEnd; first += 16)
        {
            long last = Math.Min(first + 16, p.RowEnd);
            for (long t = 0; t < p.Tokens.Count; ++t)
            {
                float* results = p.Out + t * p.OutStride;
                for (long r = first; r < last; ++r)
                    results[r] = dot((int)p.K, (byte*)p.Weights + r * rowBytes, p.Tokens.Quantized[t]);
            }
        }
    }
}

static unsafe class Entries
{
    const BindingFlags Statics =
        BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    static Kernel[] kernels;
    static delegate* unmanaged<nint, void> onException;

    static bool HasDotSignature(MethodInfo method) =>
        method.IsStatic && !method.ContainsGenericParameters && method.ReturnType == typeof(float) &&
        method.GetParameters() is [var n, var row, var token] &&
        n.ParameterType == typeof(int) && row.ParameterType.IsPointer && token.ParameterType.IsPointer;

    static Kernel[] FindKernels()
    {
        var found = new List<Kernel>();
        foreach (Type type in typeof(Entries).Assembly.GetTypes())
        {
            if (type.Namespace == "Tierbench") continue;
            if (type.IsSubclassOf(typeof(Kernel)) && !type.IsAbstract && !type.ContainsGenericParameters)
                found.Add((Kernel)Activator.CreateInstance(type, nonPublic: true));
            foreach (MethodInfo method in type.GetMethods(Statics | BindingFlags.Instance))
            {
                if (method.GetCustomAttribute<VecDotAttribute>() is not { } mark) continue;
                if (!HasDotSignature(method))
                    throw new ArgumentException(
                        $"[VecDot] needs static float {method.Name}(int n, void* row, void* token)");
                found.Add(new LiftedVecDot(method, mark.Format));
            }
        }
        return found.ToArray();
    }

    static string Words(Exception exception)
    {
        Exception cause = exception.GetBaseException();
        return $"{cause.GetType()}: {cause.Message}".ReplaceLineEndings(" ");
    }

    // It does not return.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fail(Exception exception)
    {
        onException(Marshal.StringToCoTaskMemUTF8("threw " + Words(exception)));
        return 0;
    }

    [UnmanagedCallersOnly]
    static void Connect(void** entries)
    {
        onException = (delegate* unmanaged<nint, void>)entries[0];
        try
        {
            // The JIT takes static readonly fields for constants only in a class that has been
            // initialized. So it would in a program with tiered compilation, by the last tier.
            foreach (Type type in typeof(Entries).Assembly.GetTypes())
            {
                if (!type.ContainsGenericParameters) RuntimeHelpers.RunClassConstructor(type.TypeHandle);
            }
            kernels = FindKernels();
        }
        catch (Exception e) { Fail(e); }
        entries[1] = (delegate* unmanaged<int, long, long, long>)&PackedBytes;
        entries[2] = (delegate* unmanaged<int, void*, long, long, void*, void>)&Pack;
        entries[3] = (delegate* unmanaged<int, long, long, long>)&PreparedBytes;
        entries[4] = (delegate* unmanaged<int, Tokens*, long, long, long, void*, void>)&Prepare;
        entries[5] = (delegate* unmanaged<int, long, long, long>)&ScratchBytes;
        entries[6] = (delegate* unmanaged<int, Product*, long, void>)&Multiply;
        entries[7] = (delegate* unmanaged<long*, void>)&Count;
    }

    [UnmanagedCallersOnly]
    static long PackedBytes(int kernel, long rows, long k)
    {
        try { return kernels[kernel].PackedBytes(rows, k); }
        catch (Exception e) { return Fail(e); }
    }

    [UnmanagedCallersOnly]
    static void Pack(int kernel, void* plain, long rows, long k, void* packed)
    {
        try { kernels[kernel].Pack(plain, rows, k, packed); }
        catch (Exception e) { Fail(e); }
    }

    [UnmanagedCallersOnly]
    static long PreparedBytes(int kernel, long tokens, long k)
    {
        try { return kernels[kernel].PreparedBytes(tokens, k); }
        catch (Exception e) { return Fail(e); }
    }

    [UnmanagedCallersOnly]
    static void Prepare(int kernel, Tokens* tokens, long k, long begin, long end, void* prepared)
    {
        try { kernels[kernel].Prepare(*tokens, k, begin, end, prepared); }
        catch (Exception e) { Fail(e); }
    }

    [UnmanagedCallersOnly]
    static long ScratchBytes(int kernel, long tokens, long k)
    {
        try { return kernels[kernel].ScratchBytes(tokens, k); }
        catch (Exception e) { return Fail(e); }
    }

    [UnmanagedCallersOnly]
    static void Multiply(int kernel, Product* product, long rowBytes)
    {
        try
        {
            if (kernels[kernel] is LiftedVecDot lifted) lifted.Multiply(*product, rowBytes);
            else kernels[kernel].Multiply(*product);
        }
        catch (Exception e) { Fail(e); }
    }

    [UnmanagedCallersOnly]
    static void Count(long* counts)
    {
        counts[0] = GC.CollectionCount(0);
        counts[1] = JitInfo.GetCompiledMethodCount();
    }

    // A line of fields between tabs for each kernel. What else it prints has no such beginning.
    static void Describe(Kernel kernel)
    {
        int Has(string name) =>
            kernel.GetType().GetMethod(name, BindingFlags.Instance | BindingFlags.Public)
                  .DeclaringType == typeof(Kernel) ? 0 : 1;
        Console.WriteLine("\n" + string.Join('\t', "kernel", kernel.Name, kernel.WeightFormat,
            kernel.ActivationFormat, (int)kernel.Exactness, kernel.RowGranule, kernel.TokenGranule,
            kernel.TileTokens, kernel.Instructions, kernel.TileInstructions,
            Has(nameof(Kernel.PackedBytes)), Has(nameof(Kernel.Pack)), Has(nameof(Kernel.PreparedBytes)),
            Has(nameof(Kernel.Prepare)), Has(nameof(Kernel.ScratchBytes))));
    }

    // With no arguments it describes the kernels. Otherwise it prints IsSupported of each class that
    // they name, or "absent".
    static int Main(string[] classes)
    {
        foreach (string name in classes)
        {
            Type type = Type.GetType("System.Runtime.Intrinsics." + name);
            Console.WriteLine(type?.GetProperty("IsSupported", Statics).GetValue(null) ?? "absent");
        }
        try { Array.ForEach(FindKernels(), Describe); }
        catch (Exception e)
        {
            Console.WriteLine("\n" + Words(e));
            return 1;
        }
        return 0;
    }
}
