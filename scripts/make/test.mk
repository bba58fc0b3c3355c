# The test programs and the suites. TESTS='tests/a.t tests/b.t' runs only those files.

# $(call built,FOLDER,PATTERN) names what the matching C files in tests/FOLDER become.
built = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/$(1)/$(2).c))

UNIT_TESTS := $(call built,unit,*_test)
TEST_TOOLS := $(call built,tools,*)
TEST_LIBRARIES := $(addsuffix .so,$(call built,programs,lib*))
TEST_PROGRAMS := $(filter-out $(call built,programs,lib*),$(call built,programs,*))

# A line `/* build: FLAGS */` gives a file's extra flags; -lNAME may name tests/programs/libNAME.c.
own_flags = $(shell sed -n 's|^/\* build: \(.*\) \*/$$|\1|p' $(1))
own_libraries = $(filter $(TEST_LIBRARIES),$(patsubst -l%,$(BUILD)/tests/programs/lib%.so,$(call own_flags,$(1))))
link_program = $(CC) $(COMMON_CFLAGS) $(LDFLAGS) -MMD -MP -MF $(BUILD)/obj/$(@F).d -o $@ $< \
	-L$(@D) -Wl,-rpath,'$$ORIGIN' $(call own_flags,$<) -lm -ldl

$(TEST_LIBRARIES): $(BUILD)/%.so: %.c $$(call own_libraries,$$*.c) $(BUILD)/obj/preload.stamp
	$(call step,CC) $(link_program) -shared -fPIC

$(TEST_PROGRAMS): $(BUILD)/%: %.c $$(call own_libraries,$$*.c) $(BUILD)/obj/preload.stamp
	$(call step,CC) $(link_program)

$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/program/%.c.o $(TOOL_ARCHIVE)
	$(call step,LINK) $(CC) $(TOOL_LDFLAGS) -o $@ $^ $(call own_flags,$*.c) $(TOOL_LIBS)

# $(call prove,SECONDS,FILES) runs the files, and stops one that takes longer than that.
prove = BUILD=$(call quote,$(abspath $(BUILD))) prove --timer --failures --comments \
	--exec 'timeout -k 10 $(1)' $(PROVE_FLAGS) $(or $(TESTS),$(2)) </dev/null

.PHONY: test-programs test-setup real-setup test test-unit test-real test-long test-gpu lint
test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(TEST_LIBRARIES) $(TEST_PROGRAMS)
	@:

# A second make, because a new package can change the flags.
test-setup:
	@scripts/packages build demo test
	@for tool in prove jq; do command -v $$tool >/dev/null || { \
		echo "The tests need $$tool. Without root: conda install -c conda-forge perl jq"; exit 1; }; done
	@$(MAKE) $(JOBS) test-programs

real-setup: test-setup
	@scripts/packages real cross guest
	@scripts/envs real

test: test-setup ## Run the quick suite
	@$(call prove,600,$(UNIT_TESTS) tests/*.t)

test-unit: $(UNIT_TESTS)
	@$(call prove,600,$(UNIT_TESTS))

test-real: real-setup ## Run the tests on real frameworks, launchers and a many-core guest
	@$(call prove,1200,tests/real/*.t)

test-long: real-setup ## Run the tests that are too slow for CI
	@scripts/packages long
	@scripts/envs long
	@$(call prove,14400,tests/long/*.t)

test-gpu: test-setup ## Run the tests that need an NVIDIA GPU, with the frameworks that python3 has
	@$(call prove,1200,tests/gpu/*.t)

lint: ## Check format, lint and layering
	@scripts/lint
