// What an operator sets for the whole cluster: the current pack, and the maintenance switches.
#ifndef CONSOLE_CONTROLS_H
#define CONSOLE_CONTROLS_H

#include "task.h"

bool controls_show_content(task *self);
bool controls_roll_back(task *self);

bool controls_show_maintenance(task *self);
bool controls_check_disable(task *self);
bool controls_disable(task *self);
bool controls_enable(task *self);

#endif
