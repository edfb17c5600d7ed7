/* Which file a process records into when there is no recorder. Descendants get files of their own
 * beside their ancestor's, and carry its run id. */
#ifndef CAPTURE_DESTINATION_H
#define CAPTURE_DESTINATION_H

#include "capture/platform/file.h"

struct destination {
    char pattern[PATH_MAX]; /* absolute; %p stands for the process id */
    uint8_t run_id[16];
    bool is_descendant;
};

/* A new run. Returns 0, or an errno after a warning. */
int destination_from_path(struct destination *destination, const char *path);

/* From the value of PROFLUA_OUTPUT: the run of an ancestor that had the same, or else a new run,
 * which is announced to descendants. */
int destination_from_environment(struct destination *destination, const char *output);

/* Returns 0, or an errno after a warning. */
int destination_open(const struct destination *destination, struct capture_file *file);

#endif
