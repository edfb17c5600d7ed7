# One program of two units that declare event types: as C, as C++, and with nothing left of them.

EVENTS := $(BUILD)/tests/events
EVENTS_SOURCES := tests/events/game.c tests/events/other_unit.c
EVENTS_INPUTS := $(EVENTS_SOURCES) tests/events/types.h capture/include/proflua/events.h $(HEADER)
EVENTS_FLAGS = $(PROGRAM_FLAGS) -Icapture/include -Wpedantic -Wshadow -Werror

$(EVENTS)/c: $(EVENTS_INPUTS) $(STATIC)
	$(call step,CC) $(CC) -std=c11 $(EVENTS_FLAGS) $(EVENTS_SOURCES) $(STATIC) $(CLIENT_LIBS) -o $@

$(EVENTS)/cxx: $(EVENTS_INPUTS) $(STATIC)
	$(call step,CXX) $(CXX) -std=c++11 $(EVENTS_FLAGS) -x c++ $(EVENTS_SOURCES) -x none $(STATIC) $(CLIENT_LIBS) -o $@

$(EVENTS)/disabled: $(EVENTS_INPUTS)
	$(call step,CC) $(CC) -std=c11 $(EVENTS_FLAGS) -DPROFLUA_DISABLE $(EVENTS_SOURCES) -o $@

TEST_NEEDS += $(addprefix $(EVENTS)/,c cxx disabled)
