// The stored form of a run's structures. A field, once stored, keeps its name and meaning.
#pragma once

#include "results/run.h"
#include "support/json_fields.h"

namespace tb {

TB_JSON_FIELDS(Workload, level, phase, format, regime, threads, placement, tokens, k, rows,
               whole_rows, experts, experts_used, routing, model, synthetic, layers, whole_layers,
               depth, all_logits, expert_formats, rest_format)
TB_JSON_FIELDS(ArmInfo, variant, tier, features, exactness, activations, layout, roof, tile_tokens,
               by_token, compiler, flags, source_hash, unavailable, build, matrix_variant)
TB_JSON_FIELDS(QualityGates, max_kl_ratio, max_mean_kl, max_worst_kl, min_top_agreement,
               max_perplexity_rise)
TB_JSON_FIELDS(ScenarioInfo, name, description, text, minimum_effect, gates, events)
TB_JSON_FIELDS(QualitySetting, tokens, text, reference)
TB_JSON_FIELDS(CellArm, id, seat)
TB_JSON_FIELDS(Cell, scenario, workload, arms, seconds_per_arm, time_limit, quality,
               estimated_seconds, estimated_quality_seconds, estimated_bytes, group, passes)
TB_JSON_FIELDS(Comparison, cell, baseline, candidate, axis, skipped)
TB_JSON_FIELDS(Target, number, ratio, no_loss, roof_fraction)
TB_JSON_FIELDS(Claim, scenario, baseline, candidate, phase, expected, comparisons, target)
TB_JSON_FIELDS(Plan, passes, dram_bytes, cells, claims, controls)
TB_JSON_FIELDS(Run, name, started, command, version, budget, seed, complete, machine, warnings,
               likwid_group, scenarios, arms, proofs, plan)

TB_JSON_FIELDS(Work, macs, bytes, plain_bytes)
TB_JSON_FIELDS(ArmSamples, ns, work, load_ms, counters, profile, counter_times, disturbed, path,
               check_ms, unchecked)
TB_JSON_FIELDS(Visit, pass, cell, seconds, arms, experts_by_tokens, dram_gb_s)
TB_JSON_FIELDS(BandwidthRoof, regime, threads, placement, gb_s)
TB_JSON_FIELDS(ClockRate, threads, placement, ghz)

// These two leave out what a run did not measure.
void to_json(Json& json, const ComputeRoof& value);
void from_json(const Json& json, ComputeRoof& value);
void to_json(Json& json, const Roofs& value);
void from_json(const Json& json, Roofs& value);

TB_JSON_FIELDS(RoofSamples, pass, roofs, uncounted)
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
