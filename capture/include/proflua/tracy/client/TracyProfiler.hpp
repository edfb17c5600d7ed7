// Tracy's types, and the parts of its profiler object that programs reach without a macro.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_CLIENT_TRACYPROFILER_HPP
#define PROFLUA_TRACY_CLIENT_TRACYPROFILER_HPP

#include "../mapping.h"

#ifdef PROF_TRACY_IS_ON_
namespace tracy {

struct SourceLocationData {
    const char *name, *function, *file;
    uint32_t line, color;
};

enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };
enum class MessageSeverity : uint8_t { Trace, Debug, Info, Warning, Error, Fatal };

template <class... Any> void ignore_(const Any &...) {}

PROF_INLINE_ void log_(prof_site_ *site, MessageSeverity severity, uint32_t color, int depth,
                       size_t size, const char *text) {
    // Trace has no level of its own here, and joins debug.
    const unsigned level =
        severity == MessageSeverity::Trace ? 0 : static_cast<unsigned>(severity) - 1;
    prof_message_abi1(site, level | PROF_TRACY_STACK_(depth), color, text, size);
}

PROF_INLINE_ void log_(prof_site_ *site, MessageSeverity severity, uint32_t color, int depth,
                       const char *text) {
    log_(site, severity, color, depth, SIZE_MAX, text);
}

class Profiler {
  public:
    static int64_t GetTime() {
        return prof_monotonic_ns();
    }
    static void ConfigurePlot(const char *name, PlotFormatType format, bool = false, bool = true,
                              uint32_t = 0) {
        prof_tracy_plot_format_abi1(name, static_cast<int>(format));
    }
    bool IsConnected() const {
        return prof_is_recording() != 0;
    }
    void RequestShutdown() {
        prof_flush();
    }
    bool HasShutdownFinished() const {
        return true;
    }
};

inline Profiler &GetProfiler() {
    static Profiler profiler;
    return profiler;
}

inline bool ProfilerAvailable() {
    return true;
}

inline void StartupProfiler() {}

inline void ShutdownProfiler() {
    prof_flush();
}

} // namespace tracy
#endif

#endif
