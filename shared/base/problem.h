// The one error type. A function that can fail returns false or NULL and fills in a problem, in
// words fit to show a user. Whoever decides what to do about it logs it.
#ifndef BASE_PROBLEM_H
#define BASE_PROBLEM_H

#include "umpire/umpire.h"

#include <stdarg.h>

typedef struct {
    char text[512];
} problem;

void problem_describe(problem *self, const char *format, ...) UM_PRINTF(2, 3);
void problem_vdescribe(problem *self, const char *format, va_list arguments) UM_PRINTF(2, 0);

// Describes the problem and yields false, for `return problem_set(why, ...)`. The arguments may
// include the problem's own text, to put context before it.
#define problem_set(...) (problem_describe(__VA_ARGS__), false)

#endif
