/* Keeps the live blocks, and makes a row of each when it ends. */
#include "analysis/sources/allocs_pairing.h"

bool pairer_send(struct pairer *pairer) {
    size_t count = min_size(pairer->rows_made - pairer->rows_sent, BATCH_ROWS);
    bool done = worker_emit(pairer->worker, count);
    pairer->rows_sent += count;
    return done;
}

static bool put_row(struct pairer *pairer, const struct pool *pool, const struct block *block,
                    struct ending ending) {
    struct block_row *row = &pairer->rows[pairer->rows_made++ % RECENT_ROWS];
    row->block = *block;
    row->ending = ending;
    row->pool = pool;
    return pairer->rows_made - pairer->rows_sent < RECENT_ROWS || pairer_send(pairer);
}

static struct block *block_at(const struct pairer *pairer, size_t place) {
    return BUFFER_ITEMS(&pairer->blocks, struct block) + place - 1;
}

/* The address must be free. */
static struct block *place_block(struct pairer *pairer, struct pool *pool,
                                 const struct block *block) {
    size_t place = pairer->first_vacant;
    if (place)
        pairer->first_vacant = (size_t)block_at(pairer, place)->cells[BLOCK_IN_USE];
    else if (BUFFER_PUSH(&pairer->blocks, struct block))
        place = BUFFER_COUNT(&pairer->blocks, struct block);
    if (!place || !map_put(&pool->places, (uint64_t)block->cells[BLOCK_ADDRESS], place))
        return NULL;
    *block_at(pairer, place) = *block;
    pool->in_use += (uint64_t)block->cells[BLOCK_SIZE];
    pool->has_zero |= !block->cells[BLOCK_ADDRESS];
    return block_at(pairer, place);
}

bool pairer_insert(struct pairer *pairer, struct pool *pool, const struct block *block) {
    return place_block(pairer, pool, block) || FAIL_MEMORY(&pairer->worker->error);
}

static void vacate(struct pairer *pairer, struct pool *pool, size_t place) {
    struct block *block = block_at(pairer, place);
    pool->in_use -= (uint64_t)block->cells[BLOCK_SIZE];
    block->cells[BLOCK_IN_USE] = (int64_t)pairer->first_vacant;
    pairer->first_vacant = place;
}

bool pairer_remove(struct pairer *pairer, struct pool *pool, int64_t address, struct block *block) {
    size_t place = map_take(&pool->places, (uint64_t)address);
    if (!place) return false;
    *block = *block_at(pairer, place);
    vacate(pairer, pool, place);
    return true;
}

static bool has_gap(const struct pairer *pairer, const struct pool *pool, int64_t first,
                    int64_t last) {
    return intervals_touch(&pairer->gaps, pool->process, first, last);
}

static struct ending freed_by(const struct memory_event *event, const struct block *block) {
    const int64_t *cells = event->block.cells;
    return (struct ending){max_int(cells[RAW_START], block->cells[RAW_START]), false,
                           cells[RAW_TRACK], cells[RAW_ZONE], BLOCK_SOUND};
}

/* Ends the block, if any, whose address is given out again at `now`. */
static bool displace(struct pairer *pairer, struct pool *pool, int64_t address, int64_t now) {
    struct block old;
    if (LIKELY(!pairer_find(pairer, pool, address)) || !pairer_remove(pairer, pool, address, &old))
        return true;
    int64_t start = old.cells[RAW_START];
    now = max_int(now, start);
    int64_t fault = has_gap(pairer, pool, start, now) ? BLOCK_SOUND : BLOCK_ALLOCATED_TWICE;
    return put_row(pairer, pool, &old, (struct ending){now, false, NIL, NIL, fault});
}

static bool start_block(struct pairer *pairer, struct pool *pool, const struct block *block) {
    if (!displace(pairer, pool, block->cells[BLOCK_ADDRESS], block->cells[RAW_START])) return false;
    struct block *placed = place_block(pairer, pool, block);
    if (!placed) return FAIL_MEMORY(&pairer->worker->error);
    placed->cells[BLOCK_IN_USE] = (int64_t)pool->in_use;
    return true;
}

static bool release_unknown(struct pairer *pairer, const struct memory_event *event) {
    const struct pool *pool = event->pool;
    int64_t now = event->block.cells[RAW_START];
    return !event_address(event) || started_late(pairer->capture, pool->process) ||
           has_gap(pairer, pool, INT64_MIN, now) ||
           put_row(pairer, pool, &event->block,
                   (struct ending){now, false, NIL, NIL, BLOCK_UNKNOWN_FREE});
}

static bool free_block(struct pairer *pairer, const struct memory_event *event) {
    size_t place = map_take(&event->pool->places, (uint64_t)event_address(event));
    if (!place) return release_unknown(pairer, event);
    const struct block *block = block_at(pairer, place);
    bool done = put_row(pairer, event->pool, block, freed_by(event, block));
    vacate(pairer, event->pool, place);
    return done;
}

/* The reallocation that the event's thread has under way in its pool, or NULL. */
static struct move *move_of(const struct pairer *pairer, const struct memory_event *event) {
    size_t place = map_get(&event->pool->moving, (uint64_t)event->block.cells[RAW_TRACK]);
    struct move *move = place ? BUFFER_ITEMS(&pairer->moves, struct move) + place - 1 : NULL;
    return move && move->is_under_way ? move : NULL;
}

/* For a reallocation whose end never came. Most succeed, so the old block counts as freed. */
static bool abandon(struct pairer *pairer, struct move *move, int64_t now) {
    struct block_row *row = &move->row;
    move->is_under_way = false;
    if (!has_gap(pairer, row->pool, row->ending.finish, now)) row->ending.fault = BLOCK_LEFT_MOVING;
    return put_row(pairer, row->pool, &row->block, row->ending);
}

static bool begin_move(struct pairer *pairer, const struct memory_event *event) {
    struct pool *pool = event->pool;
    struct move *earlier = move_of(pairer, event);
    if (earlier && !abandon(pairer, earlier, event->block.cells[RAW_START])) return false;
    struct block old;
    if (!pairer_remove(pairer, pool, event_address(event), &old))
        return release_unknown(pairer, event);
    uint64_t track = (uint64_t)event->block.cells[RAW_TRACK];
    size_t place = map_get(&pool->moving, track);
    if (!place) {
        place = BUFFER_COUNT(&pairer->moves, struct move) + 1;
        if (!BUFFER_PUSH(&pairer->moves, struct move) || !map_put(&pool->moving, track, place))
            return FAIL_MEMORY(&pairer->worker->error);
    }
    BUFFER_ITEMS(&pairer->moves, struct move)
    [place - 1] = (struct move){{old, freed_by(event, &old), pool}, true};
    return true;
}

static bool end_move(struct pairer *pairer, const struct memory_event *event) {
    struct pool *pool = event->pool;
    struct block block = event->block;
    struct move *move = move_of(pairer, event);
    int64_t now = block.cells[RAW_START];
    /* Across a gap, this may be the end of another reallocation. */
    if (move && has_gap(pairer, pool, move->row.ending.finish, now)) {
        if (!abandon(pairer, move, now)) return false;
    } else if (move) {
        const struct block *old = &move->row.block;
        move->is_under_way = false;
        if (!event_address(event) && block.cells[BLOCK_SIZE])
            return displace(pairer, pool, old->cells[BLOCK_ADDRESS], now) &&
                   pairer_insert(pairer, pool, old);
        block.cells[RAW_START] = max_int(now, move->row.ending.finish);
        block.cells[BLOCK_TYPE] = old->cells[BLOCK_TYPE];
        block.cells[BLOCK_STORAGE] = old->cells[BLOCK_STORAGE];
        block.cells[BLOCK_PREVIOUS] = old->cells[BLOCK_SIZE];
        if (!put_row(pairer, pool, old, move->row.ending)) return false;
    }
    return !event_address(event) || start_block(pairer, pool, &block);
}

/* The map is let go, so that the next discard costs no more than the blocks made since. */
static bool discard(struct pairer *pairer, const struct memory_event *event) {
    struct pool *pool = event->pool;
    if (!pool->places.count) return true;
    for (size_t at = 0; at <= pool->places.mask; at++) {
        size_t place = pool->places.entries[at].value;
        if (!place) continue;
        const struct block *block = block_at(pairer, place);
        if (!put_row(pairer, pool, block, freed_by(event, block))) return false;
        vacate(pairer, pool, place);
    }
    map_free(&pool->places);
    return true;
}

static bool annotate(struct pairer *pairer, const struct memory_event *event, size_t column,
                     size_t from) {
    struct block *block = pairer_find(pairer, event->pool, event_address(event));
    if (block) block->cells[column] = event->block.cells[from];
    return true;
}

bool pairer_apply(struct pairer *pairer, const struct memory_event *event) {
    switch (event->kind) {
    case MEMORY_ALLOC: return start_block(pairer, event->pool, &event->block);
    case MEMORY_FREE: return free_block(pairer, event);
    case MEMORY_MOVING: return begin_move(pairer, event);
    case MEMORY_MOVED: return end_move(pairer, event);
    case MEMORY_DISCARD: return discard(pairer, event);
    case MEMORY_TYPE: return annotate(pairer, event, BLOCK_TYPE, BLOCK_TAG);
    case MEMORY_STORAGE: return annotate(pairer, event, BLOCK_STORAGE, BLOCK_SIZE);
    default: return true;
    }
}

/* A block whose free may have been lost is no leak: whether it is open is unknown. */
static bool put_survivor(struct pairer *pairer, const struct pool *pool, const struct block *block,
                         int64_t replaced_ns) {
    int64_t start = block->cells[RAW_START];
    bool is_replaced = replaced_ns != NIL && replaced_ns >= start;
    int64_t end = is_replaced ? replaced_ns : pairer->capture->end_ns;
    struct ending ending = {end, !is_replaced, NIL, NIL, BLOCK_SOUND};
    if (!is_replaced && has_gap(pairer, pool, start, INT64_MAX)) ending.open = NIL;
    /* A cut doubts only what came after its end, so until then the block was alive. */
    if (has_gap(pairer, pool, start, end - 1)) ending.finish = NIL;
    return put_row(pairer, pool, block, ending);
}

bool pairer_end_pool(struct pairer *pairer, struct pool *pool, int64_t replaced_ns) {
    for (size_t at = 0; pool->places.count && at <= pool->places.mask; at++) {
        size_t place = pool->places.entries[at].value;
        if (place && !put_survivor(pairer, pool, block_at(pairer, place), replaced_ns))
            return false;
    }
    for (size_t at = 0; pool->moving.count && at <= pool->moving.mask; at++) {
        size_t place = pool->moving.entries[at].value;
        const struct move *move =
            place ? BUFFER_ITEMS(&pairer->moves, struct move) + place - 1 : NULL;
        if (move && move->is_under_way &&
            !put_survivor(pairer, pool, &move->row.block, replaced_ns))
            return false;
    }
    return true;
}
