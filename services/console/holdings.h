// What a player holds and how they came by it: showing it, and planning a grant or a refund.
#ifndef CONSOLE_HOLDINGS_H
#define CONSOLE_HOLDINGS_H

#include "task.h"

bool holdings_show(task *self);
bool holdings_check_grant(task *self);
bool holdings_plan_grant(task *self);
bool holdings_plan_refund(task *self);

#endif
