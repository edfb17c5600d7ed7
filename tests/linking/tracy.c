/* A program written for Tracy's C macros. */
#include <tracy/TracyC.h>

const char unended[] = {'a', 'b', 'c', 'd'};
char block[16];
TracyCLockCtx queue;
TracyCSharedLockCtx table;

static void zones(void) {
    TracyCZone(outer, 1);
    TracyCZoneText(outer, unended, 2);
    TracyCZoneValue(outer, 42);
    TracyCZoneN(off, "inactive", 0);
    TracyCZoneText(off, "lost", 4);
    TracyCZoneEnd(off);
    TracyCZoneNCS(inner, "inner", 0x10, 8, 1);
    TracyCZoneEnd(inner);
    // clang-format off
    TracyCZoneC(renamed, 1, 1)
    TracyCZoneName(renamed, unended, 3)
    TracyCZoneColor(renamed, 0x20)
    TracyCZoneEnd(renamed)
#if defined(TRACY_ENABLE) && !defined(PROFLUA_DISABLE)
    static const struct ___tracy_source_location_data place = {NULL, "function", "made.c", 12, 0};
    // clang-format on
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&place, 1));
    uint64_t made = ___tracy_alloc_srcloc_name(13, "made.c!", 6, "f", 1, unended, 1, 0x30);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(made, 1));
    made = ___tracy_alloc_srcloc(14, "made.c", 6, "older", 5);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(made, 1));
#endif
    TracyCZoneEnd(outer);
}

static void locks(void) {
    TracyCLockAnnounce(queue);
    TracyCLockBeforeLock(queue);
    TracyCLockAfterLock(queue);
    TracyCLockMark(queue);
    TracyCLockAfterUnlock(queue);
    TracyCLockAfterTryLock(queue, 0);
    TracyCSharedLockAnnounce(table);
    TracyCSharedLockCustomName(table, unended, 2);
    TracyCSharedLockBeforeSharedLock(table);
    TracyCSharedLockAfterTrySharedLock(table, 1);
    TracyCSharedLockAfterSharedUnlock(table);
    TracyCSharedLockTerminate(table);
    TracyCLockTerminate(queue);
}

int main(void) {
    TracyCSetThreadName("first");
    zones();
    locks();
    TracyCFrameMark;
    TracyCFrameImage(block, 2, 2, 0, 0);
    TracyCFrameMark;
    TracyCPlotConfig("load", TracyPlotFormatPercentage, 0, 1, 0);
    TracyCPlotI("load", 50);
    TracyCMessage(unended, 3);
    TracyCAppInfo(unended, 1);
    TracyCAlloc(block, 1);
    TracyCFree(block);
    TracyCSecureAllocNS(block, 2, 8, "arena");
    TracyCFiberEnter("job");
    if (TracyCIsConnected) {
        TracyCMessageL("on a fiber");
    }
    TracyCFiberLeave;
    return 0;
}
