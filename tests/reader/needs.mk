# Without the project's include path, so that it can use nothing of ours.
$(BUILD)/tests/reader: tests/reader/reader.c
	$(call step,CC) $(CC) -std=c11 -Wall -Wextra $(call system_includes,liblz4 libxxhash) $(CPPFLAGS) $(CFLAGS) \
	    $(ALL_LDFLAGS) $< $(call libraries,liblz4 libxxhash) -o $@

TEST_NEEDS += $(BUILD)/tests/reader
