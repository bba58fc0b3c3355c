# The fuzz targets: linked with replay.c for `make test`, and with libFuzzer for `make fuzz`.

FUZZ_TARGETS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 1200

$(BUILD)/tests/fuzz/%_replay: $(BUILD)/obj/program/tests/fuzz/%_fuzz.c.o \
		$(BUILD)/obj/program/tests/fuzz/replay.c.o $(TOOL_ARCHIVE)
	$(call step,LINK) $(CC) $(TOOL_LDFLAGS) -o $@ $^ $(TOOL_LIBS)

$(BUILD)/tests/fuzz/%_fuzzer: $(BUILD)/obj/program/tests/fuzz/%_fuzz.c.o $(TOOL_ARCHIVE)
	$(call step,LINK) $(CC) $(TOOL_LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(TOOL_LIBS)

$(BUILD)/tests/fuzz/trace_fuzzer: $(BUILD)/obj/program/tests/fuzz/trace_mutator.c.o

test-programs: $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%_replay)

.PHONY: fuzz fuzzers
fuzzers:
	@scripts/packages fuzz
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ:%=$(BUILD)/fuzz/tests/fuzz/%_fuzzer)

fuzz: fuzzers $(BUILD)/tests/tools/generate_trace ## Fuzz each parser (FUZZ=trace FUZZ_SECONDS=1200)
	@for target in $(FUZZ); do BUILD=$(BUILD) tests/fuzz/run $$target $(FUZZ_SECONDS) || exit; done
