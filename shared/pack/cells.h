// What the text in a spreadsheet's cell stands for, in whichever locale it was saved.
#ifndef PACK_CELLS_H
#define PACK_CELLS_H

#include "umpire/base.h"

// What a column's name says of its cells, after a colon.
typedef enum { CELLS_UNSTATED, CELLS_TEXT, CELLS_WHOLE, CELLS_DECIMAL, CELLS_ANY } cells_kind;

// What a column's cells show together, which settles those that could be read in two ways.
typedef struct {
    cells_kind kind;
    bool has_point, has_comma; // as a decimal mark
    bool has_padded;           // such as 007
    bool has_false, has_other_than_truths;
} cells_column;

// Without the white space around it.
um_text cell_trim(um_text cell);
size_t cell_count_digits(um_text text, size_t from);
// To be called for each cell of the column that is not blank, before any is read.
void cell_examine(cells_column *column, um_text cell);
// The value may point into `cell`. A problem does not say where the cell is.
const um_value *cell_read(um_arena *memory, const cells_column *column, um_text cell,
                          um_problem *why) UM_MUST_USE;
// It has a word that heads a row of sums.
bool cell_says_total(um_text cell);

#endif
