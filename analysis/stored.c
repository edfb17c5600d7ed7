/* Serves rows from a store as a source's batches, without copying them. */
#include "analysis/run.h"

enum { MORSEL_ROWS = 16 * BATCH_ROWS };

void stored_open(struct run *run, const struct store *rows) {
    run->stored = rows;
    run->morsel_count = (rows->rows + MORSEL_ROWS - 1) / MORSEL_ROWS;
}

bool stored_produce(struct worker *worker, size_t morsel) {
    size_t *row = worker->local,
           end = min_size((morsel + 1) * MORSEL_ROWS, worker->run->stored->rows);
    for (*row = morsel * MORSEL_ROWS; *row < end; *row += BATCH_ROWS)
        if (!worker_emit(worker, min_size(end - *row, BATCH_ROWS))) return false;
    return true;
}

const int64_t *stored_fetch(struct worker *worker, size_t column, int64_t *room) {
    const struct run *run = worker->run;
    size_t row = *(size_t *)worker->local;
    if (run->stored_columns) column = run->stored_columns[column];
    if (column < run->stored->width) return store_column(run->stored, column) + row;
    for (size_t i = 0; i < worker->raw_count; i++) room[i] = (int64_t)(row + i);
    return room;
}
