#include "engine/stream/spool.h"

#include <stdio.h>
#include <sys/statvfs.h>

#include "core/disk.h"
#include "core/log.h"
#include "core/threads.h"

/* Publishing and the state database need the disk too, so a spool leaves some of it. */
#define RESERVED_BYTES ((uint64_t)256 << 20)
#define RESERVED_FRACTION 20

/* A request that waits for the disk. */
typedef struct {
    const Intake *intake;
    const Receipt *receipt;
    bool done;
    GError *error;
} Ticket;

struct Spool {
    char *directory, *receipts_path;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    GQueue tickets;         /* the first of them are being written, if `writing` */
    bool writing;           /* by one thread, which has `open` to itself meanwhile */
    int sealers;            /* threads that wait to seal, and go before the next write */
    Segment *open;          /* or NULL */
    int64_t opened;         /* on the monotonic clock */
    GHashTable *partitions; /* of `open` */
    GQueue sealed;
    uint64_t next_number, released;
    int64_t records, bytes, ticket_bytes;
    Receipts *receipts;
    bool receipts_changed;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool load_receipts(Spool *spool, GError **error)
{
    g_autofree char *dump = NULL;
    gsize size;

    if (!g_file_test(spool->receipts_path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(spool->receipts_path, &dump, &size, error))
        return false;
    if (receipts_load(spool->receipts, (Slice){dump, size}))
        return true;

    g_autofree char *aside = g_strconcat(spool->receipts_path, SEGMENT_DAMAGED_SUFFIX, NULL);
    log_event(LOG_ERROR, "%s is damaged, so a repeat of an earlier request will be taken as new",
              spool->receipts_path);
    return rename(spool->receipts_path, aside) == 0 ||
           disk_fail("rename", spool->receipts_path, error);
}

static bool recover(Spool *spool, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(spool->directory, 0, error);

    if (!listing || !load_receipts(spool, error))
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, SEGMENT_SUFFIX))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++) {
        Segment *segment = segment_recover(spool->directory, names->pdata[i], i + 1 == names->len,
                                           spool->receipts, error);
        if (!segment)
            return false;
        g_queue_push_tail(&spool->sealed, segment);
        spool->records += segment->records;
        spool->bytes += segment->bytes;
        spool->next_number = g_ascii_strtoull(segment->id, NULL, 10) + 1;
        spool->receipts_changed = true;
    }
    return true;
}

Spool *spool_open(const char *directory, GError **error)
{
    g_autoptr(Spool) spool = g_new(Spool, 1);

    *spool = (Spool){
        .directory = g_strdup(directory),
        .receipts_path = g_build_filename(directory, "receipts", NULL),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .partitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .receipts = receipts_new(),
    };
    return recover(spool, error) ? g_steal_pointer(&spool) : NULL;
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    segment_free(spool->open);
    g_queue_clear_full(&spool->sealed, (GDestroyNotify)segment_free);
    g_hash_table_unref(spool->partitions);
    receipts_free(spool->receipts);
    g_free(spool->receipts_path);
    g_free(spool->directory);
    g_free(spool);
}

/* Nobody is writing. */
static void seal(Spool *spool)
{
    segment_close(spool->open);
    g_queue_push_tail(&spool->sealed, g_steal_pointer(&spool->open));
    g_hash_table_remove_all(spool->partitions);
}

static int64_t frame_bytes(const Intake *intake)
{
    return (int64_t)intake->rows->len + SEGMENT_FRAME_OVERHEAD;
}

static bool check_disk(const Spool *spool, GError **error)
{
    struct statvfs disk;

    return statvfs(spool->directory, &disk) != 0 ||
           disk.f_bavail * disk.f_frsize >=
               MIN(RESERVED_BYTES, disk.f_blocks * disk.f_frsize / RESERVED_FRACTION) ||
           fail(error, LADLE_ERROR_NO_SPACE, "the disk of %s is nearly full; free some of it",
                spool->directory);
}

static bool write_group(const Spool *spool, const GPtrArray *group, GError **error)
{
    if (!segment_roll_back(spool->open, error) || !check_disk(spool, error))
        return false;
    for (guint i = 0; i < group->len; i++) {
        const Ticket *ticket = group->pdata[i];
        const GString *rows = ticket->intake->rows;

        if (!segment_write(spool->open, ticket->receipt, (Slice){rows->str, rows->len}, error))
            return false;
    }
    return segment_sync(spool->open, error);
}

static void note_partition(void *path, void *unused, void *partitions)
{
    if (!g_hash_table_contains(partitions, path))
        g_hash_table_add(partitions, g_strdup(path));
}

/* Whether the open segment is full, with that many bytes. */
static bool is_full(const Spool *spool, const StreamShape *shape, int64_t bytes)
{
    return bytes >= json_get_integer(shape->definition, "roll_bytes", 0) ||
           g_hash_table_size(spool->partitions) >= INTAKE_MAX_PARTITIONS;
}

/* The first tickets, as far as the open segment takes them. */
static GPtrArray *gather_group(Spool *spool, const StreamShape *shape)
{
    GPtrArray *group = g_ptr_array_new();
    int64_t bytes = spool->open->bytes;

    for (const GList *link = spool->tickets.head;
         link && (group->len == 0 || !is_full(spool, shape, bytes)); link = link->next) {
        Ticket *ticket = link->data;

        g_hash_table_foreach(ticket->intake->partitions, note_partition, spool->partitions);
        bytes += frame_bytes(ticket->intake);
        g_ptr_array_add(group, ticket);
    }
    return group;
}

static void settle_ticket(Spool *spool, const GError *error)
{
    Ticket *ticket = g_queue_pop_head(&spool->tickets);

    spool->ticket_bytes -= frame_bytes(ticket->intake);
    ticket->done = true;
    if (error) {
        ticket->error = g_error_copy(error);
        return;
    }
    spool->open->records += ticket->receipt->records;
    spool->records += ticket->receipt->records;
    spool->receipts_changed |= ticket->receipt->kind != RECEIPT_NONE;
    receipts_add(spool->receipts, ticket->receipt);
}

/* Lets go of the mutex while it waits for the disk, so that the next group gathers. */
static void commit_group(Spool *spool, const StreamShape *shape)
{
    g_autoptr(GError) error = NULL;

    if (!spool->open) {
        spool->open = segment_new(spool->directory, spool->next_number++, shape->layout);
        spool->opened = g_get_monotonic_time();
    }

    g_autoptr(GPtrArray) group = gather_group(spool, shape);
    spool->writing = true;
    pthread_mutex_unlock(&spool->mutex);
    if (!write_group(spool, group, &error))
        segment_roll_back(spool->open, NULL);
    pthread_mutex_lock(&spool->mutex);
    spool->writing = false;

    for (guint i = 0; i < group->len; i++)
        settle_ticket(spool, error);
    if (!error) {
        spool->bytes += spool->open->written - spool->open->bytes;
        spool->open->bytes = spool->open->written;
        if (is_full(spool, shape, spool->open->bytes))
            seal(spool);
    }
    pthread_cond_broadcast(&spool->changed);
}

static bool is_on_its_way(const Spool *spool, const Receipt *receipt)
{
    for (const GList *link = spool->tickets.head; link; link = link->next)
        if (receipt_same_name(((const Ticket *)link->data)->receipt, receipt))
            return true;
    return false;
}

/* An empty spool takes any request, so that none is refused for ever. */
static bool check_room(Spool *spool, const StreamShape *shape, int64_t more, GError **error)
{
    int64_t limit = json_get_integer(shape->definition, "max_spool_bytes", 0);
    int64_t waiting = spool->bytes + spool->ticket_bytes;

    if (waiting == 0 || waiting + more <= limit)
        return true;
    /* Only a publication makes room, so the open segment must not wait for its age. */
    if (spool->sealed.length == 0)
        spool->opened = G_MININT64 / 2;
    return fail(error, LADLE_ERROR_UNAVAILABLE,
                "%" G_GINT64_FORMAT " bytes wait for the store, and max_spool_bytes is "
                "%" G_GINT64_FORMAT "; send them again later",
                waiting, limit);
}

bool spool_commit(Spool *spool, const StreamShape *shape, const Intake *intake, Receipt *receipt,
                  bool *repeated, GError **error)
{
    Ticket ticket = {intake, receipt, false, NULL};
    const Receipt *first;
    LOCK(&spool->mutex);

    while (receipt->kind != RECEIPT_NONE && is_on_its_way(spool, receipt))
        pthread_cond_wait(&spool->changed, &spool->mutex);
    if (!receipts_check(spool->receipts, receipt, &first, error))
        return false;
    *repeated = first != NULL;
    receipt->records = first ? first->records : intake->records;
    if (first || intake->records == 0)
        return true;
    if (!check_room(spool, shape, frame_bytes(intake), error))
        return false;

    g_queue_push_tail(&spool->tickets, &ticket);
    spool->ticket_bytes += frame_bytes(intake);
    while (!ticket.done) {
        if (spool->writing || spool->sealers > 0)
            pthread_cond_wait(&spool->changed, &spool->mutex);
        else
            commit_group(spool, shape);
    }
    if (ticket.error)
        g_propagate_error(error, ticket.error);
    return !ticket.error;
}

bool spool_knows(Spool *spool, Receipt *receipt, bool *repeated)
{
    const Receipt *first;
    LOCK(&spool->mutex);

    *repeated = receipts_check(spool->receipts, receipt, &first, NULL) && first;
    if (*repeated)
        receipt->records = first->records;
    return *repeated;
}

static bool is_due(const Spool *spool, int64_t age_micros)
{
    return spool->open && g_get_monotonic_time() - spool->opened >= age_micros;
}

uint64_t spool_seal(Spool *spool, int64_t age_micros)
{
    LOCK(&spool->mutex);

    if (is_due(spool, age_micros)) {
        spool->sealers++;
        while (spool->writing)
            pthread_cond_wait(&spool->changed, &spool->mutex);
        spool->sealers--;
        if (is_due(spool, age_micros))
            seal(spool);
        pthread_cond_broadcast(&spool->changed);
    }
    return spool->released + spool->sealed.length;
}

Segment *spool_oldest(Spool *spool, uint64_t among)
{
    LOCK(&spool->mutex);

    return spool->released < among ? g_queue_peek_head(&spool->sealed) : NULL;
}

static GString *take_changed_receipts(Spool *spool)
{
    LOCK(&spool->mutex);
    bool changed = spool->receipts_changed;

    spool->receipts_changed = false;
    return changed ? receipts_dump(spool->receipts) : NULL;
}

bool spool_release(Spool *spool, Segment *segment, GError **error)
{
    g_autoptr(GString) dump = take_changed_receipts(spool);
    bool saved = !dump || disk_replace(spool->receipts_path, dump->str, dump->len, error);
    bool removed = saved && segment_remove(segment, error);
    LOCK(&spool->mutex);

    spool->receipts_changed |= !saved;
    if (!removed)
        return false;
    spool->records -= segment->records;
    spool->bytes -= segment->bytes;
    spool->released++;
    segment_free(g_queue_pop_head(&spool->sealed));
    return true;
}

SpoolLoad spool_load(Spool *spool)
{
    LOCK(&spool->mutex);
    const Segment *oldest = g_queue_peek_head(&spool->sealed) ?: spool->open;

    return (SpoolLoad){spool->records, spool->bytes, spool->records ? oldest->created : 0};
}
