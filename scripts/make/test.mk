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

PROVE = BUILD=$(call quote,$(abspath $(BUILD))) prove --timer --failures --comments \
	--exec 'timeout -k 10 $(1)' $(PROVE_FLAGS)

.PHONY: test-programs test test-real test-long
test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(TEST_LIBRARIES) $(TEST_PROGRAMS)

test: test-programs ## Run the quick suite
	@$(call PROVE,600) $(or $(TESTS),$(UNIT_TESTS) $(wildcard tests/*.t)) </dev/null

test-real: test-programs ## Run the tests on real frameworks, launchers and a many-core guest
	@$(call PROVE,1200) $(or $(TESTS),tests/real/*.t) </dev/null

test-long: test-programs ## Run the tests that are too slow for CI
	@$(call PROVE,14400) $(or $(TESTS),tests/long/*.t) </dev/null
