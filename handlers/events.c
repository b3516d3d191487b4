#include "handlers/events.h"

#include "jobs/events.h"

#define CHECK_MS 500
#define HEARTBEAT (15 * G_TIME_SPAN_SECOND) /* keeps proxies from closing a quiet stream */
#define MAX_REST_MS 400
#define BACKLOG_BYTES (8 << 10)

static atomic_int listeners;

typedef struct {
    Source source;
    const Request *request;
    uint64_t place;
    GString *pending;
    size_t sent; /* of `pending` */
} Listener;

/* News wakes all who wait for it, and hundreds of threads at once hold up every other request. So
 * between two deliveries each rests for a time of its own, which grows with their number. */
static void rest(void)
{
    int milliseconds = MIN(listeners, MAX_REST_MS);

    g_usleep((gulong)(milliseconds * g_random_double_range(1000, 2000)));
}

/* False when the stream is to end. */
static bool await_news(Listener *listener)
{
    const Request *request = listener->request;
    gint64 heartbeat_at = g_get_monotonic_time() + HEARTBEAT;

    if (listener->pending->len < BACKLOG_BYTES)
        rest();
    g_string_truncate(listener->pending, 0);
    listener->sent = 0;
    while (listener->pending->len == 0) {
        if (cancel_requested(request->cancel) ||
            !events_collect(request->service->events, &listener->place, request->caller, CHECK_MS,
                            listener->pending))
            return false;
        if (g_get_monotonic_time() >= heartbeat_at)
            g_string_append(listener->pending, ":\n\n");
    }
    return request->still_allowed(request);
}

static gssize read_events(Source *source, void *data, size_t size, GError **error)
{
    Listener *listener = (Listener *)source;

    if (listener->sent == listener->pending->len && !await_news(listener))
        return 0;
    size = MIN(size, listener->pending->len - listener->sent);
    memcpy(data, listener->pending->str + listener->sent, size);
    listener->sent += size;
    return (gssize)size;
}

static void free_listener(Source *source)
{
    Listener *listener = (Listener *)source;

    listeners--;
    events_leave(listener->request->service->events);
    g_string_free(listener->pending, true);
    g_free(listener);
}

static bool get_events(Request *request, Reply *reply, GError **error)
{
    if (!request_hold(request, reply, error))
        return false;

    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){
        .source = {read_events, free_listener},
        .request = request,
        .place = events_join(request->service->events),
        .pending = g_string_new("event: ready\ndata: {}\n\n"),
    };
    listeners++;
    reply->source = &listener->source;
    reply_header(reply, "Content-Type", "text/event-stream");
    reply_header(reply, "X-Accel-Buffering", "no");
    return true;
}

const Endpoint events_get = {.handle = get_events};
