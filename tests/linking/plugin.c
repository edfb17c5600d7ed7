/* A plug-in for host.c. */
#include <proflua.h>

#ifndef NAME
#define NAME "plugin"
#endif

void run_plugin(void (*call_back)(void)) {
    PROF_ZONE(NAME);
    PROF_ALLOC(0x100, 8);
    call_back();
    PROF_TEXT("from " NAME);
    PROF_FREE(0x100);
}
