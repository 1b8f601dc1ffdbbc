// What the commands ask of a terminal.
#ifndef UMPIRE_TERMINAL_H
#define UMPIRE_TERMINAL_H

#include <stdbool.h>

// The width of the terminal behind a descriptor, or 80 if there is none.
int terminal_columns(int descriptor);
// False for a file, a pipe or a dumb terminal, and when NO_COLOR is set.
bool terminal_has_colour(int descriptor);
// Draws over the line on stderr, which must be a terminal. An empty text erases it.
void terminal_show_progress(const char *text);

#endif
