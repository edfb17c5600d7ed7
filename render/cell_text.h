/* A cell as people read it, the same in a terminal and in Markdown. */
#ifndef RENDER_CELL_TEXT_H
#define RENDER_CELL_TEXT_H

#include "render/cell.h"

#include <stdio.h>

#define CELL_LIST_SEPARATOR " > "

/* `escape` is one of the functions in escape.h. */
void cell_text_write(FILE *out, const struct cell *cell, void (*escape)(FILE *, struct label));

#endif
