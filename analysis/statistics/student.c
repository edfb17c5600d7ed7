/* The tails are an incomplete beta function, evaluated as a continued fraction (DLMF 8.17.22). */
#include "analysis/statistics/student.h"

#include <math.h>

enum { FRACTION_DEPTH = 200, BISECTIONS = 60 };

/* From the innermost term outwards. It converges quickly while x < (a + 1) / (a + b + 2). */
static double beta_fraction(double a, double b, double x) {
    double rest = 1;
    for (int term = FRACTION_DEPTH; term > 0; term--) {
        double m = floor(term / 2.0);
        double factor = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        rest = 1 + factor * x / ((a + term - 1) * (a + term)) / rest;
    }
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / (a * rest);
}

double student_tails(double t, double degrees) {
    double a = degrees / 2, b = 0.5, x = degrees / (degrees + t * t);
    return x < (a + 1) / (a + b + 2) ? beta_fraction(a, b, x) : 1 - beta_fraction(b, a, 1 - x);
}

double student_critical(double chance, double degrees) {
    double low = log(1e-9), high = log(1e15);
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) / 2;
        *(student_tails(exp(middle), degrees) > chance ? &low : &high) = middle;
    }
    return exp(high);
}
