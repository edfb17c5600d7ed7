/* Renames zones that already have notes, children and events. */
#include "proflua.h"

int main(void) {
    PROF_BEGIN("outer");
    PROF_TEXT("first");
    PROF_VALUE(7);
    PROF_MESSAGE("log", "before");
    PROF_BEGIN_NAMED("a long name for the child");
    prof_text_sized("kept, not this", 4);
    prof_rename("child, not this", 5);
    PROF_END();
    PROF_RENAME("a longer name than it had");
    PROF_RENAME("");
    PROF_MESSAGE("log", "after");
    PROF_TEXT("second");
    PROF_END();
    return 0;
}
