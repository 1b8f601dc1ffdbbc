// The gateway's page of metrics. docs/monitoring.md lists them.
#ifndef GATEWAY_METRICS_H
#define GATEWAY_METRICS_H

#include "gateway.h"
#include "metrics/page.h"

void gateway_put_metrics(const gateway *self, metrics_page *page);

#endif
