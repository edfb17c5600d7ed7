/* Writes one cell for people: numbers with their units, paths joined, and a dash for nil. */
#include "render/cell_text.h"

#include "render/units.h"

void cell_text_write(FILE *out, const struct cell *cell, void (*escape)(FILE *, struct label)) {
    char number[UNIT_TEXT_SIZE];
    switch (cell->kind) {
    case CELL_NIL: putc_unlocked('-', out); break;
    case CELL_BOOLEAN: fputs_unlocked(cell->boolean ? "true" : "false", out); break;
    case CELL_INTEGER:
        escape(out, (struct label){number, unit_format_integer(number, cell->integer, cell->unit)});
        break;
    case CELL_FLOAT:
        escape(out, (struct label){number, unit_format(number, cell->real, cell->unit)});
        break;
    case CELL_TEXT: escape(out, cell->text); break;
    case CELL_LIST:
        for (size_t i = 0; i < cell->list.count; i++) {
            if (i) fputs_unlocked(CELL_LIST_SEPARATOR, out);
            escape(out, cell->list.items[i]);
        }
        break;
    }
}
