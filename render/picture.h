/* The Cairo surfaces that every picture is drawn on: the same drawing gives the same bytes. */
#ifndef RENDER_PICTURE_H
#define RENDER_PICTURE_H

#include <stdio.h>

enum picture_format { PICTURE_SVG, PICTURE_PNG, PICTURE_PDF };

#endif
