#include "base/problem.h"

#include "base/utf8.h"

#include <stdio.h>

void problem_vdescribe(problem *self, const char *format, va_list arguments) {
    problem described;
    vsnprintf(described.text, sizeof described.text, format, arguments);
    utf8_mend(described.text);
    *self = described;
}

void problem_describe(problem *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    problem_vdescribe(self, format, arguments);
    va_end(arguments);
}
