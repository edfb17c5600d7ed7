/* Writes pprof's format: the message Profile of its profile.proto, gzipped, a sample at a time.
 *
 * The first failure is kept, later calls do nothing, and pprof_close returns it. */
#ifndef FORMAT_FOREIGN_PPROF_H
#define FORMAT_FOREIGN_PPROF_H

#include "format/writer.h"

struct pprof;

/* NULL when out of memory. */
struct pprof *pprof_open(struct sink sink);

/* Each adds one, and returns its number. Text must be valid UTF-8. String 0 is the empty one. */
uint64_t pprof_string(struct pprof *pprof, struct span text);
uint64_t pprof_function(struct pprof *pprof, uint64_t name);

/* Says what the next of every sample's values is. pprof shows the last unless told otherwise. */
void pprof_value_type(struct pprof *pprof, struct span type, struct span unit);

struct pprof_sample {
    const uint64_t *functions; /* the innermost first */
    const int64_t *values;
    size_t function_count, value_count;
    uint64_t label_key, label; /* strings; a label of 0 is none */
};
void pprof_sample(struct pprof *pprof, const struct pprof_sample *sample);

/* `start_ns` is since 1970, or 0. Frees the writer. Returns 0 or an errno. */
int pprof_close(struct pprof *pprof, int64_t start_ns, int64_t duration_ns);

#endif
