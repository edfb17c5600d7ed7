/* Student's t distribution. The degrees of freedom need not be whole. */
#ifndef ANALYSIS_STATISTICS_STUDENT_H
#define ANALYSIS_STATISTICS_STUDENT_H

/* The chance of a value further than `t` from 0, on either side. */
double student_tails(double t, double degrees);

/* The t whose two tails together have that chance, which lies between 0 and 1. */
double student_critical(double chance, double degrees);

#endif
