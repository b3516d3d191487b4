#include "wire/http_retry.h"

#define FIRST_DELAY_MS 20
#define MAX_DELAY_MS 2000

bool http_retry(HttpRetry *retry, GError **cause, const Cancel *cancel)
{
    gint64 now = g_get_monotonic_time();
    bool first = retry->delay_ms == 0;

    if (first)
        retry->since = now;
    if (!error_is(*cause, LADLE_ERROR_UNAVAILABLE) ||
        now - retry->since >= retry->patience_ms * G_TIME_SPAN_MILLISECOND)
        return false;
    retry->delay_ms = first ? FIRST_DELAY_MS : MIN(retry->delay_ms * 2, MAX_DELAY_MS);
    g_clear_error(cause);
    return cancel_sleep(cancel, g_random_int_range(retry->delay_ms / 2, retry->delay_ms), cause);
}
