/* Turns other tools' files into captures, so that there is one reader and one engine.
 *
 * What an importer skipped or guessed goes into the capture's metadata, a line each under
 * IMPORT_NOTES_KEY. */
#ifndef FORMAT_FOREIGN_IMPORT_H
#define FORMAT_FOREIGN_IMPORT_H

#include "format/input.h"

#define IMPORT_SOURCE_KEY "source"
#define IMPORT_NOTES_KEY "import_notes"
#define IMPORT_CUT_KEY "import_cut" /* 1 if the file ended early */

/* Takes over `file`. Returns a temporary capture of it if it is in a format that we import; else
 * the file itself, for the capture reader to read or refuse. -1 after setting `error`. Text has no
 * checksums to tell its sound parts by, so damaged text is refused. */
int import_if_foreign(int file, const char *name, enum input_state state, struct error *error);

#endif
