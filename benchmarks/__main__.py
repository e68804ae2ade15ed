"""Run the benchmarks that are named as arguments, or by default all except the slowest, and print their results."""

import sys

from benchmarks import effects, likelihood, methods, processors

# The keys are the values of `make bench ONLY=`.
BENCHMARKS = {
    "abpnl": methods.measure_abpnl_speed,
    "cores": methods.measure_abpnl_parallel_speedup,
    "processors": processors.compare_instruction_sets,
    "resit": methods.measure_resit_speed,
    "pgf": methods.measure_count_method_speed,
    "accuracy": methods.compare_pgf_accuracy,
    "accuracy_at_5000_rows": lambda: methods.compare_pgf_accuracy(rows=5000),
    "scaling": methods.measure_scaling,
    "interfaces": methods.measure_interface_speed,
    "engine": likelihood.compare_with_baseline_commit,
    "engine_accuracy": likelihood.measure_accuracy,
    "engine_cores": likelihood.measure_parallel_speedup,
    "engine_sizes": likelihood.measure_large_tables,
    "engine_mixed": likelihood.measure_mixed_tables,
    "engine_limits": likelihood.measure_size_limits,
    "effects_coverage": effects.measure_interval_coverage,
    "effects_linear": effects.compare_with_least_squares,
    "effects_experiments": effects.compare_with_randomised_experiments,
    "effects_speed": effects.measure_effect_speed,
    "exogenous_sachs": effects.measure_sachs_accuracy,
}
DEFAULT_BENCHMARK_NAMES = [name for name in BENCHMARKS if name != "engine_limits"]


def run_benchmarks(names):
    if unknown_names := [name for name in names if name not in BENCHMARKS]:
        sys.exit(f"A benchmark must be one of {', '.join(BENCHMARKS)}; got {', '.join(unknown_names)}.")
    for name in names:
        print(f"\n{name}")
        for label, value, target in BENCHMARKS[name]():
            target_text = f"target: {target}" if target else ""
            print(f"  {label:<66}{value:>10.4g}  {target_text}", flush=True)


if __name__ == "__main__":
    run_benchmarks(sys.argv[1:] or DEFAULT_BENCHMARK_NAMES)
