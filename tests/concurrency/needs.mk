# Only an optimiser would keep the address of a thread's data across a fiber's switch.
$(BUILD)/tests/programs/concurrency: private PROGRAM_FLAGS += -O2
