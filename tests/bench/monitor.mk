.PHONY: bench-monitor

bench: bench-monitor

bench-monitor: test-programs ## Measure the monitor's CPU time, memory and trace
	@BUILD=$(BUILD) python3 tests/bench/monitor.py
