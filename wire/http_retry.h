/* When to send a request again to a server that was unavailable. */
#pragma once

#include "core/cancel.h"

/* Zeroed but for its limit, it is ready for use. */
typedef struct {
    int patience_ms; /* how long to go on trying after the first failure */
    gint64 since;
    int delay_ms;
} HttpRetry;

/* After a failure: waits, clears the cause and returns true if another try is in order. */
bool http_retry(HttpRetry *retry, GError **cause, const Cancel *cancel);
