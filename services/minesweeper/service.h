// Minesweeper's handlers. Like a worker of your own, it sees only Umpire's public headers.
#ifndef MINESWEEPER_SERVICE_H
#define MINESWEEPER_SERVICE_H

#include <umpire/umpire.h>

extern const um_service minesweeper_service;

#endif
