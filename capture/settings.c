/* Parses the PROFLUA_ variables. */
#include "capture/settings.h"

#include "capture/platform/clock.h"
#include "capture/platform/process.h"

#include <stdlib.h>
#include <strings.h>

#define DEFAULT_BUFFER_BYTES (UINT64_C(64) << 20)

const char *settings_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* Such as 65536, 1.5MiB or 64M. Not strtod, whose decimal point is the host's to choose. */
static bool parse_size(const char *text, double *bytes) {
    static const struct {
        const char *suffix;
        double bytes;
    } units[] = {{"", 1},       {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10},
                 {"kB", 1e3},   {"M", 0x1p20},   {"MiB", 0x1p20}, {"MB", 1e6},
                 {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9}};
    if (*text < '0' || *text > '9') return false;
    double number = 0, divisor = 1;
    for (; *text >= '0' && *text <= '9'; text++) number = number * 10 + (*text - '0');
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++)
            number += (*text - '0') / (divisor *= 10);
    text += *text == ' ';
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *bytes = number * units[i].bytes;
        if (!strcasecmp(text, units[i].suffix)) return true;
    }
    return false;
}

static uint64_t read_buffer(void) {
    const char *text = settings_variable("PROFLUA_BUFFER");
    double bytes;
    if (!text) return DEFAULT_BUFFER_BYTES;
    if (!parse_size(text, &bytes)) {
        platform_warn("PROFLUA_BUFFER=%s is not a size such as 16MiB: using 64MiB", text);
        return DEFAULT_BUFFER_BYTES;
    }
    if (bytes >= (double)LEAST_BUFFER_BYTES && bytes <= (double)MOST_BUFFER_BYTES)
        return (uint64_t)bytes;
    bool is_small = bytes < (double)LEAST_BUFFER_BYTES;
    platform_warn("PROFLUA_BUFFER=%s is out of range: using %s", text,
                  is_small ? "64KiB" : "16GiB");
    return is_small ? LEAST_BUFFER_BYTES : MOST_BUFFER_BYTES;
}

static bool read_overflow(void) {
    const char *text = settings_variable("PROFLUA_OVERFLOW");
    if (text && !strcmp(text, "drop")) return true;
    if (text && strcmp(text, "wait") != 0)
        platform_warn("PROFLUA_OVERFLOW=%s is neither wait nor drop: using wait", text);
    return false;
}

static enum clock_source read_clock(void) {
    const char *text = settings_variable("PROFLUA_CLOCK");
    if (text && !strcmp(text, "monotonic")) return SOURCE_MONOTONIC;
    if (text && !strcmp(text, "cpu")) {
        if (platform_has_counter()) return SOURCE_COUNTER;
        platform_warn("PROFLUA_CLOCK=cpu: this processor has no counter to read: using monotonic");
    } else if (text && strcmp(text, "auto") != 0) {
        platform_warn("PROFLUA_CLOCK=%s is not auto, cpu or monotonic: using auto", text);
    }
    return platform_counter_is_steady() ? SOURCE_COUNTER : SOURCE_MONOTONIC;
}

struct settings settings_read(void) {
    /* Whoever sets this expects a small capture, and must not find out from a full disk. */
    if (settings_variable("PROFLUA_TAIL"))
        platform_warn("this version ignores PROFLUA_TAIL: everything is recorded");
    return (struct settings){read_buffer(), read_overflow(), read_clock()};
}
