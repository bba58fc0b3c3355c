# The stress tests. TESTS= picks files and STRESS_SEED= the seed.

STRESS_QUICK := $(addprefix tests/stress/,volume.t hazards.t interruptions.t)
STRESS_NEEDS := all $(filter $(BUILD)/tests/programs/stress_% %/libearly.so,$(TEST_PROGRAMS) $(TEST_LIBRARIES))

.PHONY: stress stress-short
stress: $(STRESS_NEEDS) ## Run the stress tests at length, with a new seed (about 40 minutes)
	@STRESS_SEED=$${STRESS_SEED:-$$(date +%s)} \
		$(call prove,14400,$(STRESS_QUICK) tests/stress/guest.t tests/stress/training.t)

stress-short: $(STRESS_NEEDS) ## Run those that need no guest or framework, briefly and with a fixed seed
	@STRESS=short $(call prove,1200,$(STRESS_QUICK))
