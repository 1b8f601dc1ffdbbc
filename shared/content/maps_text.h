// The map formats that are drawn in text, a character to a cell.
//
// Each reader adds one compiled map to the writer, with no key, or adds nothing and describes the
// fault as "line N: reason". A byte order mark, CRLF, CR and blank lines at the end are accepted.
#ifndef CONTENT_MAPS_TEXT_H
#define CONTENT_MAPS_TEXT_H

#include "base/problem.h"

// A header of type, height and width, the line "map", and the rows.
bool maps_read_moving_ai(um_text file, um_writer *out, problem *why) UM_MUST_USE;
// Rows alone: '.' is open and '#' is a wall.
bool maps_read_plain(um_text file, um_writer *out, problem *why) UM_MUST_USE;

#endif
