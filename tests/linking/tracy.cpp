// A program written for Tracy's C++ macros.
#include <Tracy.hpp>
#include <common/TracySystem.hpp>
#include <tracy/TracyC.h>
#include <tracy/TracyOpenGL.hpp>
#include <tracy/TracyVulkan.hpp>

#include <mutex>
#include <shared_mutex>

static const char *const pool = "arena";
static constexpr const char *constant = "constant";
const char unended[] = {'a', 'b', 'c', 'd'};
char block[16];

struct Queue {
    TracyLockable(std::mutex, mutex);
    TracyLockableN(std::mutex, other, "described");
#if __cplusplus >= 201402L
    TracySharedLockable(std::shared_timed_mutex, table);
    TracySharedLockableN(std::shared_timed_mutex, spare, "spare");
    SharedLockableBase(std::shared_timed_mutex) & shared() {
        return table;
    }
#endif
};

static void zones() {
    ZoneScoped; // the first
    ZoneText(unended, 2);
    ZoneTextF("%d", 7);
    ZoneValue(42);
    {
        ZoneScopedNC("colored", tracy::Color::Tomato);
        ZoneNamedN(off, "inactive", false);
        ZoneTextV(off, "lost", 4);
        ZoneTextVF(off, "%s", "lost");
        ZoneNameVF(off, "%s", "lost");
        ZoneValueV(off, 1);
        if (ZoneIsActiveV(off)) TracyMessageL("wrongly active");
    }
    // clang-format off
    { ZoneScopedN(constant); ZoneColor(0x10); }
    { ZoneScopedC(0x20); ZoneName(unended, 3); }
    { ZoneScopedS(8); ZoneNameF("number %d", 1); }
    { ZoneScopedNS("NS", 8); }
    { ZoneScopedCS(0x30, 8); }
    { ZoneScopedNCS("NCS", 0x40, 0); }
    { ZoneTransientN(a, pool, true); }
    { ZoneTransientNC(a, pool + 1, 0x50, true); }
    { ZoneTransientNS(a, pool + 2, 8, true); }
    ZoneNamed(a, false); ZoneNamedC(b, 1, false); ZoneNamedNC(c, "c", 1, false);
    ZoneNamedS(d, 1, false); ZoneNamedNS(e, "e", 1, false); ZoneNamedCS(f, 1, 1, false);
    ZoneNamedNCS(g, "g", 1, 1, false); ZoneTransient(h, false); ZoneTransientS(i, 1, false);
    // clang-format on
#if defined(TRACY_ENABLE) && !defined(PROFLUA_DISABLE)
    static constexpr tracy::SourceLocationData place{"placed", "function", "made.cpp", 12, 0x60};
    tracy::ScopedZone placed(&place, true);
    tracy::ScopedZone made(13, "made.cpp!", 8, "function", 8, unended, 1, true);
    tracy::LockableCtx context(&place);
    if (context.BeforeLock()) context.AfterLock();
    context.AfterUnlock();
#endif
}

static void events() {
    TracyPlotConfig("heap", tracy::PlotFormatType::Memory, true, false, 0);
    TracyPlot("heap", int64_t(4096));
    TracyPlot("speed", 1.5f);
    TracyMessage(unended, 4);
    TracyMessageLC("red", 0xff0000);
    TracyMessageLS("deep", 4);
    TracyLogString(tracy::MessageSeverity::Warning, 0, 0, "careful");
    TracyLogString(tracy::MessageSeverity::Trace, 0, 0, 1, unended);
    if (TracyIsConnected && TracyIsStarted) TracyMessageC("connected", 9, 1);
    TracyAppInfo(unended, 2);
    TracyAppInfo("more", 4);
    TracySetProgramName("game");

    TracyAlloc(block, 1);
    TracyFree(block);
    TracySecureAllocS(block, 2, 8);
    TracySecureFreeS(block, 8);
    TracyAllocN(block, 3, pool);
    TracyFreeNS(block, 8, pool);
    TracyAllocNS(block, 4, 8, pool);
    TracyMemoryDiscard(pool);
    TracySecureAllocN(block, 5, pool);
    (void)pool, (void)constant;

    FrameMark;
    FrameImage(block, 2, 2, 0, true);
    FrameMark;
    FrameMarkNamed("other");
    FrameMarkStart("audio");
    FrameMarkEnd("audio");
    const uint32_t section = TracySectionEnter("level %d", 2);
    TracySectionLeave(section);
    (void)section;
}

static void ignored() {
    TracyNoop;
    TracyParameterRegister([](void *, uint32_t, int32_t) {}, nullptr);
    TracyParameterSetup(0, "name", true, 1);
    TracySourceCallbackRegister(nullptr, nullptr);
    TracyGpuContext;
    TracyGpuZone("draw");
    TracyGpuCollect;
    TracyVkCtx context = TracyVkContext(a, b, c, d);
    TracyVkZone(context, commands, "draw");
    (void)context;
}

int main() {
    tracy::SetThreadName("first");
    zones();
    events();
    ignored();
    Queue queue;
    {
        std::lock_guard<LockableBase(std::mutex)> guard(queue.mutex), other(queue.other);
        LockMark(queue.mutex);
    }
    LockableName(queue.mutex, unended, 2);
    std::lock_guard<LockableBase(std::mutex)> guard(queue.mutex);
#if __cplusplus >= 201402L
    std::shared_lock<SharedLockableBase(std::shared_timed_mutex)> reading(queue.shared());
#endif
    TracyFiberEnterHint("job", 1);
    TracyMessageL("on a fiber");
    TracyFiberLeave;
}
