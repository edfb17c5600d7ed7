# The tests run the demo too.
TEST_NEEDS += $(DEMO_PROGRAM)
