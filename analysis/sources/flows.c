/* The arrows between threads: each hop of a flow, and a link from a task's end to each task that
 * waited for it. */
#include "analysis/sources/registry.h"
#include "analysis/sources/tasks.h"

enum { FLOWS_TASK = WORK_WIDTH, FLOWS_AWAITED, FLOWS_WIDTH };

struct arrow {
    bool is_alive;
    int64_t cells[FLOWS_WIDTH];
};

/* A task that waits or is waited for. It is kept after its end, since an await may still come. */
struct party {
    int64_t life; /* counts the starts and ends of its id */
    int64_t name;
    bool is_suspended;
    struct arrow ending;    /* the start of its links, once it has ended */
    struct buffer waiters;  /* struct waiter */
    struct buffer arrivals; /* struct arrow: links that end when it goes on */
};

struct waiter {
    int64_t id, life;
};

struct tracer {
    struct replay replay;
    struct registry parties, hops;
};

static struct party *party_of(struct replay *replay, const struct event *event, int64_t id) {
    return registry_find(&((struct tracer *)replay)->parties, id_group(event, TASK_LOCAL), id);
}

/* A first pass, so that only these tasks need be remembered. */
static bool enlist_parties(struct replay *replay, const struct event *event) {
    if (event_number(event, TASK_KIND) != TASK_AWAIT) return true;
    const int64_t ids[] = {event_number(event, TASK_ID), event_number(event, TASK_AWAITED)};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        if (party_of(replay, event, ids[i])) continue;
        struct party *party = registry_add(&((struct tracer *)replay)->parties,
                                           id_group(event, TASK_LOCAL), ids[i], sizeof *party);
        if (!party) return replay_no_memory(replay);
        party->name = NIL;
    }
    return true;
}

static struct arrow link_to(const struct party *awaited, int64_t waiter_id) {
    struct arrow link = awaited->ending;
    link.cells[FLOWS_TASK] = waiter_id;
    return link;
}

/* With a gap in it, the waiter may have gone on before, or the id may be another task's. */
static bool put_link(struct replay *replay, struct arrow *link, const struct event *event) {
    work_end(link->cells, event);
    return replay_has_gap(replay, event->process, link->cells[RAW_START],
                          event->cells[RAW_START]) ||
           replay_put(replay, link->cells);
}

static bool go_on(struct replay *replay, struct party *party, const struct event *event) {
    BUFFER_EACH(&party->arrivals, struct arrow, link) {
        if (!put_link(replay, link, event)) return false;
    }
    party->arrivals.size = 0;
    party->is_suspended = false;
    return true;
}

static bool end_party(struct replay *replay, struct party *party, const struct event *event) {
    party->life++;
    party->ending.is_alive = true;
    work_begin(party->ending.cells, FLOWS_WIDTH, event);
    party->ending.cells[WORK_NAME] = party->name;
    party->ending.cells[FLOWS_AWAITED] = event_number(event, TASK_ID);
    BUFFER_EACH(&party->waiters, struct waiter, waiter) {
        struct party *other = party_of(replay, event, waiter->id);
        struct arrow link = link_to(party, waiter->id);
        if (other->life == waiter->life && !buffer_append(&other->arrivals, &link, sizeof link))
            return replay_no_memory(replay);
    }
    party->waiters.size = 0;
    return true;
}

static bool take_await(struct replay *replay, struct party *party, const struct event *event) {
    struct waiter waiter = {event_number(event, TASK_ID), party->life};
    struct party *awaited = party_of(replay, event, event_number(event, TASK_AWAITED));
    if (!awaited) return true;
    if (!awaited->ending.is_alive)
        return buffer_append(&awaited->waiters, &waiter, sizeof waiter) || replay_no_memory(replay);
    struct arrow link = link_to(awaited, waiter.id);
    if (!party->is_suspended) return put_link(replay, &link, event);
    return buffer_append(&party->arrivals, &link, sizeof link) || replay_no_memory(replay);
}

static bool take_task(struct replay *replay, const struct event *event) {
    struct party *party = party_of(replay, event, event_number(event, TASK_ID));
    if (!party) return true;
    switch (event_number(event, TASK_KIND)) {
    case TASK_START:
        party->life++;
        party->name = event_string(replay, event, TASK_NAME);
        party->is_suspended = party->ending.is_alive = false;
        party->arrivals.size = 0;
        return true;
    case TASK_SUSPEND: party->is_suspended = true; return true;
    case TASK_RESUME: return go_on(replay, party, event);
    case TASK_AWAIT: return take_await(replay, party, event);
    case TASK_END: return go_on(replay, party, event) && end_party(replay, party, event);
    default: return true;
    }
}

static bool put_open(struct replay *replay, const struct buffer *arrows) {
    BUFFER_EACH(arrows, struct arrow, arrow) {
        if (!arrow->is_alive) continue;
        work_survive(replay, arrow->cells, arrow->cells[RAW_START]);
        if (!replay_put(replay, arrow->cells)) return false;
    }
    return true;
}

static bool put_open_links(struct replay *replay) {
    BUFFER_EACH(&((struct tracer *)replay)->parties.items, struct party, party) {
        if (!put_open(replay, &party->arrivals)) return false;
    }
    return true;
}

static bool take_hop(struct replay *replay, const struct event *event) {
    struct registry *hops = &((struct tracer *)replay)->hops;
    int64_t kind = event_number(event, FLOW_KIND), id = event_number(event, FLOW_ID);
    size_t group = id_group(event, FLOW_LOCAL);
    if ((uint64_t)kind > FLOW_STEP) return true;
    struct arrow *hop = registry_find(hops, group, id);
    if (hop) (kind == FLOW_START ? work_replace : work_end)(hop->cells, event);
    if (hop && !replay_put(replay, hop->cells)) return false;
    if (kind == FLOW_END) {
        if (!hop) return true;
        hop->is_alive = false;
        registry_remove(hops, group, id);
        return true;
    }
    int64_t name = kind == FLOW_START || event_text(event, FLOW_NAME).length
                       ? event_string(replay, event, FLOW_NAME)
                   : hop ? hop->cells[WORK_NAME]
                         : NIL;
    if (!hop && !(hop = registry_add(hops, group, id, sizeof *hop)))
        return replay_no_memory(replay);
    hop->is_alive = true;
    work_begin(hop->cells, FLOWS_WIDTH, event);
    hop->cells[WORK_ID] = id;
    hop->cells[WORK_NAME] = name;
    return true;
}

static bool put_open_hops(struct replay *replay) {
    return put_open(replay, &((struct tracer *)replay)->hops.items);
}

static void release_tracer(struct replay *replay) {
    struct tracer *tracer = (struct tracer *)replay;
    BUFFER_EACH(&tracer->parties.items, struct party, party) {
        buffer_free(&party->waiters);
        buffer_free(&party->arrivals);
    }
    registry_free(&tracer->parties);
    registry_free(&tracer->hops);
}

void lay_flows(struct layout *layout) {
    static const struct replay_plan plan = {sizeof(struct tracer),
                                            FLOWS_WIDTH,
                                            release_tracer,
                                            {{STREAM_FLOWS, take_hop, put_open_hops},
                                             {STREAM_TASKS, enlist_parties, NULL},
                                             {STREAM_TASKS, take_task, put_open_links}}};
    layout_replay(layout, &plan);
    add_work(layout);
    add_work_context(layout);
    add_integer(layout, "task", FLOWS_TASK, UNIT_ID);
    add_integer(layout, "awaited", FLOWS_AWAITED, UNIT_ID);
}
