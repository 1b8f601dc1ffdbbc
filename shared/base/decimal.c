#include "base/decimal.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

// The C library keeps this one ready, so it takes no allocation.
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", NULL);
}

decimal_text decimal_format(double number, int digits) {
    decimal_text text;
    locale_t before = uselocale(c_locale());
    snprintf(text.string, sizeof text.string, "%.*g", digits, number);
    uselocale(before);
    return text;
}

double decimal_parse(const char *string) {
    return strtod_l(string, NULL, c_locale());
}
