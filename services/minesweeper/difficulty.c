#include "difficulty.h"

#include <stddef.h>

const difficulty difficulties[] = {
    {"beginner", "minesweeper-beginner", {8, 8, 10}},
    {"intermediate", "minesweeper-intermediate", {16, 16, 40}},
    {"expert", "minesweeper-expert", {32, 16, 100}},
    {0},
};

const difficulty *difficulty_of(minefield_size size) {
    for (const difficulty *each = difficulties; each->name; each++) {
        if (each->size.width == size.width && each->size.height == size.height &&
            each->size.mines == size.mines)
            return each;
    }
    return NULL;
}
