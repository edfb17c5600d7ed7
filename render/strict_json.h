/* Tells whether text can be pasted into JSON as it is. */
#ifndef RENDER_STRICT_JSON_H
#define RENDER_STRICT_JSON_H

#include "render/cell.h"

/* One object by RFC 8259, in valid UTF-8, with no white space between its tokens, and nested no
 * deeper than every reader takes. */
bool is_strict_json_object(struct label text);

#endif
