# What tests/lua/sampling_test.lua samples. It has no client, frame pointers or sanitizer.

PLAIN_FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra -O2 -g -fomit-frame-pointer -pthread
PLAIN_PROGRAMS := $(addprefix $(BUILD)/tests/sampling/,plain plain_static plain_debug_frame restrict)

$(BUILD)/tests/sampling/plain_static: PLAIN_FLAGS += -static
$(BUILD)/tests/sampling/plain_debug_frame: PLAIN_FLAGS += -fno-asynchronous-unwind-tables -fno-unwind-tables

$(filter-out %/restrict,$(PLAIN_PROGRAMS)): tests/sampling/plain.c tests/programs/burn.h
$(filter %/restrict,$(PLAIN_PROGRAMS)): tests/sampling/restrict.c
$(PLAIN_PROGRAMS):
	$(call step,CC) $(CC) $(PLAIN_FLAGS) -I. $(filter %.c,$^) -o $@

TEST_NEEDS += $(PLAIN_PROGRAMS) $(DEMO_PROGRAM)
