// Numbers as text for programs: always with a point, whatever locale a user's worker has set.
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

typedef struct {
    char string[32];
} decimal_text;

// As "%.*g", with up to 17 digits.
decimal_text decimal_format(double number, int digits);
// As strtod.
double decimal_parse(const char *string);

#endif
