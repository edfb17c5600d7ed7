/* Symbols as rustc and optimisers write them. */
#include <proflua.h>

static volatile int calls;

#define FUNCTION(name, symbol, body)                                                               \
    void name(void) __asm__(symbol);                                                               \
    __attribute__((noinline)) void name(void) {                                                    \
        body;                                                                                      \
        calls++;                                                                                   \
    }

FUNCTION(copy, "helper.constprop.0", PROF_ERROR("test", "here"))
FUNCTION(newer, "_RNvNtCs1234_6engine7physics4step", copy())
FUNCTION(trait, "_ZN46_$LT$game..Ship$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE",
         newer())
FUNCTION(older, "_ZN4game5world6update17hfedcba9876543210E.llvm.42", trait())

int main(void) {
    older();
    return calls < 0;
}
