// Logs what children print, a line at a time. It has a thread of its own, so that a child never
// waits to print, even while the worker is idle.
#ifndef UMPIRE_HOST_PRINTING_H
#define UMPIRE_HOST_PRINTING_H

// A longer line is logged in pieces.
enum { PRINTING_LINE_BYTES_MAX = 480 };

typedef struct child_printing child_printing;

child_printing *printing_new(void);
// First logs what has been printed so far.
void printing_destroy(child_printing **self);
// What a child should have as its STDOUT_FILENO or STDERR_FILENO.
int printing_fd(const child_printing *self, int stream);

#endif
