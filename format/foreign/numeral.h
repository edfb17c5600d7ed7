/* Decimal numbers in text, read as integers: a double can't hold an epoch time to the nanosecond.
 */
#ifndef FORMAT_FOREIGN_NUMERAL_H
#define FORMAT_FOREIGN_NUMERAL_H

#include "format/base.h"

/* Each takes all of `text`, such as "-12.5" or "1.8e15", and is false if it is anything else. */

/* The number times 10^power, towards zero. False also beyond 10^30. */
bool numeral_scaled(struct span text, int power, int128 *scaled);

/* Only digits, with an optional minus, within 64 bits. */
bool numeral_integer(struct span text, int64_t *number);

/* The nearest double, in any locale. */
bool numeral_double(struct span text, double *number);

#endif
