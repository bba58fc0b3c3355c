# Benchmarks. Run them on an idle machine; BENCH_FLAGS=--help lists the harness's options.
.PHONY: bench bench-setup bench-cost bench-scale

bench: bench-cost bench-scale ## Run every benchmark

bench-setup: real-setup
	@scripts/packages bench

bench-cost: bench-setup ## Measure what recording costs, beside other tools
	@BUILD=$(BUILD) python3 tests/bench/cost.py $(BENCH_FLAGS)

bench-scale: test-setup ## Measure memory and the report's speed at two sizes
	@BUILD=$(BUILD) python3 tests/bench/scale.py
