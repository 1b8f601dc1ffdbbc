// The line that a terminal shows while a load runs. report_progress draws it.
#ifndef UMPIRE_LOAD_REPORT_PROGRESS_H
#define UMPIRE_LOAD_REPORT_PROGRESS_H

#include "report.h"

void progress_erase(report *self);

#endif
