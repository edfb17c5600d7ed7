/* How to get from a frame to its caller's, boiled down from the call frame information that
 * compilers leave for exceptions. */
#ifndef CAPTURE_PLATFORM_UNWIND_RULES_H
#define CAPTURE_PLATFORM_UNWIND_RULES_H

#include "capture/platform/modules.h"

/* A frame's address is the stack pointer from before its call. */
enum rule_kind {
    RULE_STOP,      /* it is the outermost, or nothing that a rule can say is known */
    RULE_FROM_SP,   /* the frame's address is sp + offset */
    RULE_FROM_FP,   /* or fp + offset */
    RULE_REALIGNED, /* or is stored at fp - offset, and the caller's fp at fp */
    RULE_SIGNAL     /* the kernel made the frame, for a handler */
};

struct rule {
    enum rule_kind kind;
    uint32_t offset;
    /* How many bytes below the frame's address these are saved; 0 if still in their registers. */
    uint32_t return_below, fp_below;
};

/* The rule at an instruction. It takes no lock and little stack. */
struct rule unwind_rule_at(const struct module *module, uintptr_t address);

#endif
