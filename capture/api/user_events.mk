# The client's writer describes users' event types.
CLIENT_OBJECTS += $(BUILD)/client/format/event_type.o
$(STATIC) $(SHARED): $(BUILD)/client/format/event_type.o
