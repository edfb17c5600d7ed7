/* An inherited event can be mapped only if it is for one CPU, so each CPU has one, and a buffer. */
#include "capture/recorder/perf_events.h"

#include "capture/platform/clock.h"
#include "capture/platform/process.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LEAST_BUFFER = 64 << 10,
    MOST_BUFFER = 4 << 20,
    MOST_IN_ALL = 128 << 20,
    LEAST_STACK_BYTES = 8 << 10,
    FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */
};

/* The copy of the stack is made smaller if a buffer would otherwise fill sooner than this. */
#define WANTED_FILL_NS (30 * MILLISECOND)

#if defined(__x86_64__)
/* The kernel's order is ax bx cx dx si di bp sp ip, seven that aren't asked for, and r8 to r15. */
#define REGISTER_MASK UINT64_C(0xff01ff)
static size_t dwarf_number(size_t place) {
    static const uint8_t first[] = {0, 3, 2, 1, 4, 5, 6, 7, REGISTER_PC};
    return place < COUNT_OF(first) ? first[place] : place - 1;
}
#else
#define REGISTER_MASK ((UINT64_C(1) << REGISTER_COUNT) - 1)
static size_t dwarf_number(size_t place) {
    return place;
}
#endif

struct cpu {
    int file;
    uint32_t number;
    struct perf_event_mmap_page *page; /* the buffer follows it */
    uint64_t lost;
    int64_t last_ns;
};

/* It starts a sample, and ends every other record. */
struct identity {
    int32_t pid, tid;
    int64_t ns;
};

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static struct perf_event_attr describe(const struct perf_events *events, bool has_switches) {
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                    .read_format = FORMAT_LOST,
                                    .disabled = 1,
                                    .inherit = 1,
                                    .enable_on_exec = 1,
                                    .exclude_hv = 1,
                                    .comm = 1,
                                    .comm_exec = 1,
                                    .task = 1,
                                    .sample_id_all = 1,
                                    .context_switch = has_switches,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
    if (!events->period_ns) return event;
    event.config = PERF_COUNT_SW_CPU_CLOCK;
    event.sample_period = (uint64_t)events->period_ns;
    event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.sample_regs_user = REGISTER_MASK;
    event.sample_stack_user = (uint32_t)events->stack_bytes;
    event.mmap = event.mmap2 = 1;
    return event;
}

/* Gives up what this kernel lacks or doesn't permit, in `event` too. */
static int open_event(struct perf_event_attr *event, uint32_t cpu) {
    for (;;) {
        int file = (int)syscall(SYS_perf_event_open, event, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (file >= 0) return file;
        if (errno == EINVAL && event->read_format)
            event->read_format = 0;
        else if ((errno == EACCES || errno == EPERM) && !event->exclude_kernel)
            event->exclude_kernel = 1;
        else
            return -1;
    }
}

/* Returns 0, an errno, or ENOBUFS if the buffers are larger than may be locked in memory. */
static int open_all(struct perf_events *events, bool has_switches, uint32_t cpu_count) {
    struct perf_event_attr event = describe(events, has_switches);
    for (uint32_t number = 0; number < cpu_count; number++) {
        int file = open_event(&event, number);
        if (file < 0 && errno == ENODEV) continue; /* it is offline */
        if (file < 0) return errno;
        struct cpu cpu = {file, number, .last_ns = platform_monotonic_ns()};
        size_t size = page_bytes() + events->buffer_bytes;
        cpu.page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (cpu.page != MAP_FAILED && buffer_append(&events->cpus, &cpu, sizeof cpu)) continue;
        if (cpu.page != MAP_FAILED) munmap(cpu.page, size);
        close(file);
        return ENOBUFS;
    }
    events->has_kernel = !event.exclude_kernel;
    return events->cpus.size ? 0 : ENODEV;
}

static void explain(int failure, struct error *error) {
    char setting[16];
    platform_read_file("/proc/sys/kernel/perf_event_paranoid", setting, sizeof setting);
    long paranoia = strtol(setting, NULL, 10);
    bool is_denied = failure == EACCES || failure == EPERM;
    if (failure == ENOBUFS)
        error_format(error, "no memory may be locked for perf events; raise `ulimit -l`");
    else if (failure == EMFILE)
        error_format(error, "perf events need a descriptor for each CPU; raise `ulimit -n`");
    else if (is_denied && paranoia > 2)
        error_format(error,
                     "perf events are refused, since kernel.perf_event_paranoid is %ld; "
                     "`sysctl kernel.perf_event_paranoid=2` permits them",
                     paranoia);
    else if (is_denied || (failure == ENOSYS && *setting))
        error_format(error,
                     "perf events are refused (%s); permit perf_event_open in the seccomp or "
                     "security policy, as `docker run --cap-add PERFMON` does",
                     strerror(failure));
    else
        error_format(error,
                     "this kernel lacks the perf events needed (%s); use Linux 4.3 or later, "
                     "built with CONFIG_PERF_EVENTS",
                     strerror(failure));
}

static int64_t fill_ns(const struct perf_events *events) {
    return (int64_t)(events->buffer_bytes / events->stack_bytes) * events->period_ns;
}

bool perf_events_open(struct perf_events *events, int64_t period_ns, bool has_switches,
                      struct error *error) {
    uint32_t cpu_count = (uint32_t)max_int(sysconf(_SC_NPROCESSORS_CONF), 1);
    int failure = ENOBUFS;
    for (size_t bytes = MOST_BUFFER; failure == ENOBUFS && bytes >= LEAST_BUFFER; bytes /= 2) {
        if (bytes * cpu_count > MOST_IN_ALL && bytes > LEAST_BUFFER) continue;
        *events = (struct perf_events){
            .buffer_bytes = bytes, .stack_bytes = MOST_STACK_BYTES, .period_ns = period_ns};
        while (events->stack_bytes > LEAST_STACK_BYTES && fill_ns(events) < WANTED_FILL_NS)
            events->stack_bytes /= 2;
        if (!(failure = open_all(events, has_switches, cpu_count))) return true;
        perf_events_close(events);
    }
    explain(failure, error);
    return false;
}

/* Zeros, if the record is too short. */
static void take(struct span *record, void *out, size_t size) {
    size_t length = min_size(size, record->length);
    memset(out, 0, size);
    memcpy(out, record->bytes, length);
    *record = (struct span){record->bytes + length, record->length - length};
}

static uint64_t take_word(struct span *record) {
    uint64_t word;
    take(record, &word, sizeof word);
    return word;
}

static void add_sample(struct observations *queue, struct observation seen, struct span body) {
    uint64_t registers[REGISTER_COUNT] = {0}, abi = take_word(&body);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE) {
        observations_add_plain(queue, seen);
        return;
    }
    for (size_t place = 0; place < REGISTER_COUNT; place++)
        registers[dwarf_number(place)] = take_word(&body);
    /* The room for the copy, the copy, and how much of the room it fills. */
    size_t room = take_word(&body);
    struct span stack = {body.bytes, min_size(room, body.length)};
    body = (struct span){body.bytes + stack.length, body.length - stack.length};
    stack.length = abi == PERF_SAMPLE_REGS_ABI_64 ? min_size(stack.length, take_word(&body)) : 0;
    observations_add(queue, seen, (struct span){(const char *)registers, sizeof registers}, stack);
}

static void add_with_text(struct observations *queue, struct observation seen, struct span body) {
    observations_add(queue, seen, (struct span){body.bytes, strnlen(body.bytes, body.length)},
                     span_of(""));
}

static void add_code(struct observations *queue, struct observation seen, struct span body) {
    struct {
        uint32_t pid, tid;
        uint64_t start, length, offset;
        uint32_t major, minor;
        uint64_t inode, generation;
        uint32_t protection, flags;
    } map;
    take(&body, &map, sizeof map);
    seen.kind = OBSERVED_CODE;
    seen.code = (struct code_range){map.start, map.start + map.length, map.offset, map.inode};
    add_with_text(queue, seen, body);
}

static void add_loss(struct observations *queue, struct cpu *cpu, uint64_t count, int64_t ns) {
    cpu->lost += count;
    observations_add_plain(queue, (struct observation){OBSERVED_LOSS, .monotonic_ns = ns,
                                                       .loss = {count, cpu->last_ns}});
}

static void add_record(struct perf_events *events, struct observations *queue, struct cpu *cpu,
                       struct perf_event_header header, struct span body) {
    struct identity identity;
    if (body.length < sizeof identity) return;
    if (header.type == PERF_RECORD_SAMPLE)
        take(&body, &identity, sizeof identity);
    else
        memcpy(&identity, body.bytes + (body.length -= sizeof identity), sizeof identity);
    struct observation seen = {
        .pid = identity.pid, .tid = identity.tid, .monotonic_ns = identity.ns};
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        seen.kind = OBSERVED_SAMPLE;
        seen.sample.weight_ns = events->period_ns;
        seen.sample.is_in_kernel =
            (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
        add_sample(queue, seen, body);
        break;
    case PERF_RECORD_SWITCH:
        seen.kind =
            header.misc & PERF_RECORD_MISC_SWITCH_OUT ? OBSERVED_SWITCH_OUT : OBSERVED_SWITCH_IN;
        seen.out.cpu = cpu->number;
        seen.out.is_preempted = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        observations_add_plain(queue, seen);
        break;
    case PERF_RECORD_MMAP2: add_code(queue, seen, body); break;
    case PERF_RECORD_COMM: /* one thread may name another */
        seen.kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? OBSERVED_EXEC : OBSERVED_NAME;
        take(&body, &seen.pid, sizeof seen.pid);
        take(&body, &seen.tid, sizeof seen.tid);
        add_with_text(queue, seen, body);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        seen.kind = header.type == PERF_RECORD_FORK ? OBSERVED_START : OBSERVED_EXIT;
        take(&body, &seen.pid, sizeof seen.pid);
        take(&body, &seen.parent.pid, sizeof seen.parent.pid);
        take(&body, &seen.tid, sizeof seen.tid);
        take(&body, &seen.parent.tid, sizeof seen.parent.tid);
        observations_add_plain(queue, seen);
        break;
    case PERF_RECORD_LOST:
        take_word(&body); /* the event's id */
        add_loss(queue, cpu, take_word(&body), identity.ns);
        break;
    case PERF_RECORD_THROTTLE: events->was_throttled = true; break;
    default: break;
    }
    cpu->last_ns = identity.ns;
}

static void read_cpu(struct perf_events *events, struct observations *queue, struct cpu *cpu) {
    const char *data = (const char *)cpu->page + page_bytes();
    uint64_t head = __atomic_load_n(&cpu->page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = cpu->page->data_tail; tail < head;) {
        size_t at = tail & (events->buffer_bytes - 1), until_end = events->buffer_bytes - at;
        const char *record = data + at;
        struct perf_event_header header; /* records are aligned to its size, so it never wraps */
        memcpy(&header, record, sizeof header);
        if (header.size < sizeof header) break;
        tail += header.size;
        if (header.size > until_end) {
            char *whole = buffer_scratch(&events->record, header.size);
            if (!whole) {
                queue->failed = true;
                break;
            }
            memcpy(whole, record, until_end);
            memcpy(whole + until_end, data, header.size - until_end);
            record = whole;
        }
        add_record(events, queue, cpu, header,
                   (struct span){record + sizeof header, header.size - sizeof header});
    }
    __atomic_store_n(&cpu->page->data_tail, head, __ATOMIC_RELEASE);
}

void perf_events_read(struct perf_events *events, struct observations *queue) {
    BUFFER_EACH(&events->cpus, struct cpu, cpu) read_cpu(events, queue, cpu);
}

int64_t perf_events_pause_ns(const struct perf_events *events) {
    /* Switches that follow each other at once fill about a byte in this time. */
    enum { SWITCH_BYTE_NS = 32 };
    int64_t least_fill_ns = (int64_t)events->buffer_bytes * SWITCH_BYTE_NS;
    return (events->period_ns ? min_int(least_fill_ns, fill_ns(events)) : least_fill_ns) / 4;
}

void perf_events_stop(struct perf_events *events, struct observations *queue) {
    BUFFER_EACH(&events->cpus, struct cpu, cpu) {
        ioctl(cpu->file, PERF_EVENT_IOC_DISABLE, 0);
        read_cpu(events, queue, cpu);
        /* A buffer tells of a loss only before its next record, and none will come. */
        struct {
            uint64_t value, lost;
        } totals;
        if (read(cpu->file, &totals, sizeof totals) == sizeof totals && totals.lost > cpu->lost)
            add_loss(queue, cpu, totals.lost - cpu->lost, platform_monotonic_ns());
    }
}

void perf_events_close(struct perf_events *events) {
    BUFFER_EACH(&events->cpus, struct cpu, cpu) {
        munmap(cpu->page, page_bytes() + events->buffer_bytes);
        close(cpu->file);
    }
    buffer_free(&events->cpus);
    buffer_free(&events->record);
}
