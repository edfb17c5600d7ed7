/* Unwinds by rules that are worked out once for each return address, and shared by all threads.
 *
 * A rule and its key fill one word of the cache, so threads, signal handlers and forked children
 * need no lock. The key of code that may be unloaded has its module's identity added: a walk finds
 * such a rule only by way of the module that is there now. */
#include "capture/platform/unwind.h"

#include "capture/platform/unwind_rules.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* A word has, from the bottom: the rule's offset and where the return address is, both in words;
 * how many words below that fp is; the kind; and the key's bits that don't choose its set. */
#if defined(__aarch64__)
enum { OFFSET_BITS = 12, RETURN_BITS = 12, FP_BITS = 3 };
#else
enum { OFFSET_BITS = 20, RETURN_BITS = 1, FP_BITS = 6 };
#endif
enum {
    FP_SHIFT = OFFSET_BITS + RETURN_BITS,
    KIND_SHIFT = FP_SHIFT + FP_BITS,
    KEY_SHIFT = KIND_SHIFT + 3,
    KEY_BITS = 48,
    SET_BITS = KEY_BITS - (64 - KEY_SHIFT),
    WAYS = 4,
    WORD = sizeof(uintptr_t),
    PAGE_BITS = 12,
    MOST_OWN_FRAMES = 32
};

static alignas(64) _Atomic uint64_t cache[1 << SET_BITS][WAYS];

/* Pages of stacks that could be read at some time. Only wrong tables lead to one that is gone. */
static _Atomic uintptr_t readable_pages[4096];

static ALWAYS_INLINE uint32_t low_bits(uint64_t word, unsigned count) {
    return (uint32_t)word & ((1U << count) - 1);
}

static ALWAYS_INLINE struct rule unpack(uint64_t word) {
    uint32_t return_below = low_bits(word >> OFFSET_BITS, RETURN_BITS) * WORD,
             fp_further = low_bits(word >> FP_SHIFT, FP_BITS) * WORD;
    return (struct rule){low_bits(word >> KIND_SHIFT, KEY_SHIFT - KIND_SHIFT),
                         low_bits(word, OFFSET_BITS) * WORD, return_below,
                         fp_further ? return_below + fp_further : 0};
}

static ALWAYS_INLINE bool recall(uint64_t key, uint64_t *word) {
    _Atomic uint64_t *set = cache[low_bits(key, SET_BITS)];
    for (size_t way = 0; way < WAYS; way++) {
        *word = atomic_load_explicit(&set[way], memory_order_relaxed);
        if (LIKELY(*word >> KEY_SHIFT == key >> SET_BITS)) return true;
    }
    return false;
}

/* A rule that doesn't fit, as for a huge frame, is worked out each time. */
static void remember(uint64_t key, struct rule rule) {
    uint32_t fp_further = rule.fp_below ? rule.fp_below - rule.return_below : 0;
    uint64_t word = key >> SET_BITS << KEY_SHIFT | (uint64_t)rule.kind << KIND_SHIFT |
                    low_bits(fp_further / WORD, FP_BITS) << FP_SHIFT |
                    low_bits(rule.return_below / WORD, RETURN_BITS) << OFFSET_BITS |
                    low_bits(rule.offset / WORD, OFFSET_BITS);
    struct rule kept = unpack(word);
    if (key >> KEY_BITS || kept.offset != rule.offset || kept.return_below != rule.return_below ||
        kept.fp_below != rule.fp_below)
        return;
    _Atomic uint64_t *set = cache[low_bits(key, SET_BITS)];
    for (size_t way = 0; way < WAYS; way++)
        word = atomic_exchange_explicit(&set[way], word, memory_order_relaxed);
}

/* The kernel reads the word to compare it, and is told to wake and move no waiters. */
__attribute__((noinline, cold)) static bool can_read(uintptr_t address) {
    int saved = errno;
    bool is_readable =
        !syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, address, 0) ||
        errno == EAGAIN;
    errno = saved;
    return is_readable;
}

__attribute__((no_sanitize("address", "thread", "undefined"))) static inline uintptr_t
word_at(uintptr_t address) {
    return *(const uintptr_t *)address;
}

static ALWAYS_INLINE bool load(uintptr_t address, uintptr_t *value) {
    /* The bits that must be zero go into the name, so one test serves for alignment too. */
    uintptr_t page = address >> PAGE_BITS,
              name = ~(address & (UINTPTR_MAX << PAGE_BITS | (WORD - 1)));
    _Atomic uintptr_t *known = &readable_pages[page % COUNT_OF(readable_pages)];
    if (UNLIKELY(atomic_load_explicit(known, memory_order_relaxed) != name)) {
        if (address % WORD || !can_read(address)) return false;
        atomic_store_explicit(known, name, memory_order_relaxed);
    }
    *value = word_at(address);
    return true;
}

#if defined(__aarch64__)

/* This is xpaclri, which a processor without pointer authentication takes for a hint. */
static ALWAYS_INLINE uintptr_t without_signature(uintptr_t address) {
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
}

/* The kernel's way back from a handler has no tables: it is `mov x8, #139` and `svc #0`. */
__attribute__((no_sanitize_address)) static bool is_signal_return(uintptr_t pc) {
    const uint32_t *code = (const uint32_t *)pc;
    return can_read(pc) && code[0] == 0xd2801168 && can_read(pc + 4) && code[1] == 0xd4000001;
}

static bool load_interrupted(struct place *place, uintptr_t *link) {
    uintptr_t saved = place->sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
    return load(saved + offsetof(mcontext_t, pc), &place->pc) &&
           load(saved + offsetof(mcontext_t, sp), &place->sp) &&
           load(saved + offsetof(mcontext_t, regs[29]), &place->fp) &&
           load(saved + offsetof(mcontext_t, regs[30]), link);
}

#else

static ALWAYS_INLINE uintptr_t without_signature(uintptr_t address) {
    return address;
}

static bool is_signal_return(uintptr_t pc) {
    (void)pc;
    return false;
}

static bool load_interrupted(struct place *place, uintptr_t *link) {
    *link = 0;
#if defined(__x86_64__)
    uintptr_t saved = place->sp + offsetof(ucontext_t, uc_mcontext);
    return load(saved + offsetof(mcontext_t, gregs[REG_RIP]), &place->pc) &&
           load(saved + offsetof(mcontext_t, gregs[REG_RSP]), &place->sp) &&
           load(saved + offsetof(mcontext_t, gregs[REG_RBP]), &place->fp);
#else
    return !place;
#endif
}

#endif

/* `module` is the last one that this walk looked up, or has no addresses. */
__attribute__((noinline)) static struct rule find_rule(uintptr_t pc, struct module *module) {
    if (!module_holds(module, pc - 1) && !modules_find(pc - 1, module)) {
        module->start = module->end = module->identity = 0;
        return (struct rule){is_signal_return(pc) ? RULE_SIGNAL : RULE_STOP, 0, 0, 0};
    }
    uint64_t key = pc ^ module->identity >> (64 - KEY_BITS), word;
    if (recall(key, &word)) return unpack(word);
    struct rule rule =
        is_signal_return(pc) ? (struct rule){RULE_SIGNAL, 0, 0, 0} : unwind_rule_at(module, pc - 1);
    /* Without a build id, a library that was rebuilt and loaded again can't be told from before. */
    if (!module->identity || module->build_id.length) remember(key, rule);
    return rule;
}

static ALWAYS_INLINE struct rule rule_for(uintptr_t pc, struct module *module, uint64_t *identity) {
    uint64_t word;
    *identity = 0;
    if (LIKELY(recall(pc, &word))) return unpack(word);
    struct rule rule = find_rule(pc, module);
    *identity = module->identity;
    return rule;
}

/* `link` is the register with the return address, which is known only where a signal struck. */
static ALWAYS_INLINE bool follow(struct rule rule, struct place *place, uintptr_t link) {
    uintptr_t frame = place->sp + rule.offset, pc = link, fp = place->fp;
    if (rule.kind == RULE_FROM_FP) {
        frame = fp + rule.offset;
    } else if (UNLIKELY(rule.kind != RULE_FROM_SP)) {
        if (rule.kind != RULE_REALIGNED || !load(fp - rule.offset, &frame) || !load(fp, &fp))
            return false;
    }
    if (UNLIKELY(frame < place->sp + !link) ||
        (LIKELY(rule.return_below) && !load(frame - rule.return_below, &pc)) ||
        (rule.fp_below && !load(frame - rule.fp_below, &fp)) || UNLIKELY(!pc))
        return false;
    *place = (struct place){without_signature(pc), frame, fp};
    return true;
}

/* The usual step, in a third of the instructions: the rule is the first of its set, and the frame
 * lies within the page of the word below sp, which must be readable. False for any other. */
static ALWAYS_INLINE bool step_within_page(struct place *place) {
    uint64_t word =
        atomic_load_explicit(cache[low_bits(place->pc, SET_BITS)], memory_order_relaxed);
    _Static_assert(RULE_FROM_FP == RULE_FROM_SP + 1, "one comparison tests the key and the kind");
    uint64_t is_from_fp =
        (word >> KIND_SHIFT) - (place->pc >> SET_BITS << (KEY_SHIFT - KIND_SHIFT) | RULE_FROM_SP);
    struct rule rule = unpack(word);
    uintptr_t frame = (is_from_fp ? place->fp : place->sp) + rule.offset;
    /* sp is a multiple of WORD, and so must the frame be. */
    uintptr_t last = (frame - 1) ^ (place->sp - 1);
    if (UNLIKELY(is_from_fp > 1 || last & (UINTPTR_MAX << PAGE_BITS | (WORD - 1)) ||
                 !rule.return_below ||
                 frame < place->sp + (rule.fp_below ? rule.fp_below : rule.return_below)))
        return false;
    uintptr_t pc = word_at(frame - rule.return_below);
    if (UNLIKELY(!pc)) return false;
    if (rule.fp_below) place->fp = word_at(frame - rule.fp_below);
    place->pc = without_signature(pc);
    place->sp = frame;
    return true;
}

/* Whether following this rule to `sp` took a word from the page that step_within_page would use. */
static ALWAYS_INLINE bool has_read_below(struct rule rule, uintptr_t sp) {
    return rule.return_below && !(((sp - 1) ^ (sp - rule.return_below)) >> PAGE_BITS);
}

enum unwind_result unwind_step(struct place *place, uint64_t *identity) {
    struct module module;
    module.start = module.end = 0;
    struct rule rule = rule_for(place->pc, &module, identity);
    if (UNLIKELY(rule.kind == RULE_SIGNAL)) return UNWIND_IN_HANDLER;
    return follow(rule, place, 0) ? UNWIND_STEPPED : UNWIND_ENDED;
}

__attribute__((noinline)) size_t unwind_stack(uintptr_t first, uintptr_t *frames, size_t most,
                                              uint64_t *identities) {
    struct module module;
    module.start = module.end = 0;
    struct place place = unwind_here();
    uint64_t identity, sum = 0;
    first = without_signature(first);
    for (size_t own = 0; place.pc != first; own++) {
        if (own < MOST_OWN_FRAMES &&
            (step_within_page(&place) || follow(rule_for(place.pc, &module, &identity), &place, 0)))
            continue;
        *frames = first;
        *identities = modules_find(first - 1, &module) ? module.identity : 0;
        return 1;
    }
    size_t count = 0;
    bool is_page_readable = true;
    for (uintptr_t link = 0; count < most;) {
        frames[count++] = place.pc;
        if (LIKELY(is_page_readable) && step_within_page(&place)) continue;
        struct rule rule = rule_for(place.pc, &module, &identity);
        sum += identity;
        if (LIKELY(follow(rule, &place, link))) {
            link = 0;
            is_page_readable = has_read_below(rule, place.sp);
            continue;
        }
        struct place interrupted = place;
        uintptr_t its_link;
        if (rule.kind != RULE_SIGNAL || !load_interrupted(&interrupted, &its_link)) break;
        place = interrupted;
        place.pc++; /* this instruction has yet to run, and may be its function's first */
        link = its_link;
        is_page_readable = false; /* a wrong sp may be what raised the signal */
    }
    *identities = sum;
    return count;
}
