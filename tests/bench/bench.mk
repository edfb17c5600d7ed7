# make bench [GAME=path/to/game.c] [ROUNDS=5]

GAME ?= $(wildcard ../shared/workloads/game.c)
ROUNDS ?= 5
BENCH_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

# As a user would build them.
$(BENCH_PROGRAMS) $(BUILD)/bench/game: private CFLAGS = -O2

$(BENCH_PROGRAMS): $(BUILD)/%: tests/%.c $(STATIC) $(HEADER)
	$(build_program)

$(BUILD)/bench/game: $(GAME) $(STATIC) $(HEADER)
	$(build_program)

.PHONY: bench
bench: all $(BENCH_PROGRAMS) $(if $(GAME),$(BUILD)/bench/game)
	@$(TOOL) tests/bench/bench.lua --build $(BUILD) --rounds $(ROUNDS) $(if $(GAME),--game $(BUILD)/bench/game)
