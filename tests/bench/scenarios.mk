.PHONY: bench-scenarios
bench: bench-scenarios

bench-scenarios: real-setup ## Time the scenarios and healthy workloads under the policies
	@BUILD=$(BUILD) python3 tests/bench/scenarios.py $(BENCH_FLAGS)
