# Programs that know nothing of proflua, and one that has zones of its own.

PRELOADED := $(BUILD)/tests/preload
PRELOADED_PROGRAMS := $(addprefix $(PRELOADED)/,heap contention files)

# Without optimisation, which would take away allocations and move lines.
$(PRELOADED_PROGRAMS): $(BUILD)/%: %.c tests/preload/plain.h
	$(call step,CC) $(CC) -std=c11 -D_GNU_SOURCE -Wall -Wextra -O0 -g -fno-builtin -pthread $< -o $@

$(PRELOADED)/marked: tests/preload/marked.c tests/preload/plain.h $(STATIC) $(HEADER)
	$(build_program)

TEST_NEEDS += $(PRELOADED_PROGRAMS) $(PRELOADED)/marked
