// The stored form of a run's structures. A field, once stored, keeps its name and meaning.
#pragma once

#include "records/run.h"
#include "support/json_fields.h"

namespace tb {

// These do not map field by field.
void to_json(Json& json, const BandwidthRoof& value);
void from_json(const ParsedJson& json, BandwidthRoof& value);
void to_json(Json& json, const CellArm& value);
void from_json(const ParsedJson& json, CellArm& value);
void to_json(Json& json, const ComputeRoof& value);
void from_json(const ParsedJson& json, ComputeRoof& value);
void to_json(Json& json, const Machine& value);
void from_json(const ParsedJson& json, Machine& value);
void to_json(Json& json, const Plan& value);
void from_json(const ParsedJson& json, Plan& value);
void to_json(Json& json, const Proof& value);
void from_json(const ParsedJson& json, Proof& value);
void to_json(Json& json, const StepTimes& value);
void from_json(const ParsedJson& json, StepTimes& value);
void to_json(Json& json, const Trace& value);
void from_json(const ParsedJson& json, Trace& value);
void to_json(Json& json, const Workload& value);
void from_json(const ParsedJson& json, Workload& value);

// A target's `number` is the index of its first claim.
Json goal_json(int number, const Goal& goal);

TB_JSON_SPARSE_FIELDS(Team, (memory), threads, placement)
TB_JSON_FIELDS(CoreClass, name, logical_cpus)
TB_JSON_FIELDS(CpuDescription, cpu, folder, architecture, microarchitecture, features,
               disabled_features, hypervisor, core_classes)
TB_JSON_FIELDS(CacheSizes, l1, l2, l3, assumed)
TB_JSON_SPARSE_FIELDS(CounterState, (event), available, reason)

TB_JSON_FIELDS(ArmId, kind, path, format, kernel, tier, compiler, modes, slower_percent)
TB_JSON_FIELDS(ArmInfo, id, variant, tier, features, exactness, activations, layout, roof,
               tile_tokens, by_token, compiler, flags, source_hash, unavailable, build,
               matrix_variant, own_engine)
TB_JSON_FIELDS(Parity, cases, results, differing, worst_error)
TB_JSON_FIELDS(TracedPath, k, instructions_per_32_weights, highest_isa, vector_bits, fingerprint)
TB_JSON_FIELDS(CodeFingerprints, multiply, prepare, pack)

TB_JSON_FIELDS(KernelShape, k, rows)
TB_JSON_FIELDS(GemmShape, k, rows, whole_rows, experts, experts_used, routing, model, synthetic,
               layers)
TB_JSON_SPARSE_FIELDS(ModelShape, (engine, engine_options), model, synthetic, experts, layers,
                      whole_layers, depth, all_logits, expert_formats, rest_format)
TB_JSON_FIELDS(OperandValues, low, high, mean, deviation, visible)
TB_JSON_FIELDS(Operand, format, sizes, strides, values)
TB_JSON_FIELDS(OpShape, op, function, parameters, result, sources, depth)
TB_JSON_FIELDS(QualityGates, max_kl_ratio, max_mean_kl, max_worst_kl, min_top_agreement,
               max_perplexity_rise)
TB_JSON_FIELDS(ScenarioInfo, name, description, text, minimum_effect, gates, events)
TB_JSON_SPARSE_FIELDS(QualitySetting, (chunk), tokens, text, reference)
TB_JSON_SPARSE_FIELDS(Cell, (nodes, most_passes), scenario, workload, arms, seconds_per_arm,
                      time_limit, quality, estimated_seconds, estimated_quality_seconds,
                      estimated_bytes, group, passes)
TB_JSON_FIELDS(Comparison, cell, baseline, candidate, axis, skipped)
TB_JSON_FIELDS(Goal, ratio, no_loss, roof_fraction)
TB_JSON_FIELDS(Claim, scenario, baseline, candidate, phase, expected, comparisons, typed_baseline,
               typed_candidate)
TB_JSON_FIELDS(ReviewedBuild, name, commit, build, compiler, features)
TB_JSON_FIELDS(ChangedOp, op, format, functions, same_results, not_timed, unjudged)
TB_JSON_FIELDS(UnreachedCode, reason, functions)
TB_JSON_FIELDS(Review, baseline, patched, model, probes, changed, unreached, uncompared)
TB_JSON_FIELDS(LoopInstruction, address, text, source, note, count, time_share)
TB_JSON_FIELDS(HotLoop, function, count, time_share, instructions)
TB_JSON_FIELDS(RoofShare, roof, share)
TB_JSON_FIELDS(ExplainedArm, id, gmac_s, cycles_per_32_weights, instructions_per_32_weights,
               spills_per_32_weights, reloads_per_32_weights, split_loads_per_32_weights, classes,
               bounds, limit, roofs, loops)
TB_JSON_FIELDS(ExplainedCall, tokens, k, rows, arms, differences)
TB_JSON_FIELDS(BestChoice, kernel, tier, run, sources)
TB_JSON_SPARSE_FIELDS(Run, (best_choices, review, explanations), name, started, command, version,
                      budget, seed, complete, self_check, machine, warnings, likwid_group,
                      scenarios, arms, proofs, plan)

TB_JSON_FIELDS(Work, macs, bytes, plain_bytes)
TB_JSON_FIELDS(OpTime, op, format, weights, ns)
TB_JSON_SPARSE_FIELDS(ArmSamples,
                      (counters, profile, counter_times, disturbed, path, unchecked, ops,
                       huge_pages, node_shares),
                      ns, work, load_ms, check_ms)
TB_JSON_FIELDS(Visit, pass, cell, seconds, arms, experts_by_tokens, dram_gb_s)
TB_JSON_FIELDS(ClockRate, threads, placement, ghz)
TB_JSON_SPARSE_FIELDS(Roofs, (clocks), bandwidth, compute)
TB_JSON_SPARSE_FIELDS(RoofSamples, (uncounted), pass, roofs)
TB_JSON_FIELDS(Divergence, mean_kl, worst_kl, top_agreement, largest_difference)
TB_JSON_FIELDS(Perplexity, value, error)
TB_JSON_FIELDS(ArmQuality, finite, from_reference, perplexity)
TB_JSON_FIELDS(PairQuality, baseline, candidate, from_baseline, first_divergence)
TB_JSON_FIELDS(Quality, tokens, greedy_tokens, reference_perplexity, arms, pairs, floor_kl)
TB_JSON_FIELDS(QualityRecord, cell, quality, reason)
TB_JSON_FIELDS(CellFailure, cell, arm, reason)
TB_JSON_FIELDS(LikwidMetric, name, sum, mean)
TB_JSON_FIELDS(LikwidRecord, cell, arm, markers, calls, seconds, events, metrics, reason)

}  // namespace tb
