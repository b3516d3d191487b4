#include "engine/stream/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/disk.h"
#include "core/log.h"
#include "engine/packed_value.h"
#include "engine/run.h"

#define SPOOL_MARK "LADLESPL"
#define SPOOL_VERSION 1
#define FRAME_MARK "\xf5LSF"
#define NOTE_NAME "acknowledged"
#define SEARCH_BYTES (64 * 1024)

typedef struct {
    char mark[8];
    uint64_t version;
    uint64_t layout;
    int64_t created;
    uint64_t checksum;
} FileHeader;

typedef struct {
    char mark[4];
    uint32_t size; /* of the rows that follow */
    Receipt receipt;
    int64_t durable; /* how much of the file was, when this frame was written */
    uint64_t rows_checksum;
    uint64_t checksum;
} FrameHeader;

/* Tells damage to the last write from a write that a crash tore. It is written after a sync and
 * never synced itself, so once the machine has been restarted it may say too little. */
typedef struct {
    int64_t durable;
    uint64_t checksum;
    char boot[40];
} Note;

G_STATIC_ASSERT(sizeof(FrameHeader) == SEGMENT_FRAME_OVERHEAD);

/* Of a header of either kind or a note, which ends with it. */
static uint64_t header_checksum(const Segment *segment, const void *header, size_t size)
{
    return XXH3_64bits_withSeed(header, size - sizeof(uint64_t),
                                XXH3_64bits(segment->id, strlen(segment->id)));
}

static Segment *segment_named(const char *directory, char *id)
{
    Segment *segment = g_new(Segment, 1);

    *segment = (Segment){.path = g_strconcat(directory, "/", id, SEGMENT_SUFFIX, NULL),
                         .id = id,
                         .created = g_get_real_time(),
                         .descriptor = -1,
                         .note_descriptor = -1};
    return segment;
}

Segment *segment_new(const char *directory, uint64_t number, uint64_t layout)
{
    g_autofree char *unique = run_id_new();
    Segment *segment =
        segment_named(directory, g_strdup_printf("%010" G_GUINT64_FORMAT "-%s", number, unique));

    segment->layout = layout;
    return segment;
}

void segment_close(Segment *segment)
{
    if (segment->descriptor >= 0)
        close(segment->descriptor);
    if (segment->note_descriptor >= 0)
        close(segment->note_descriptor);
    segment->descriptor = segment->note_descriptor = -1;
}

void segment_free(Segment *segment)
{
    if (!segment)
        return;
    segment_close(segment);
    g_free(segment->path);
    g_free(segment->id);
    g_free(segment);
}

static bool append(Segment *segment, const void *data, size_t size, GError **error)
{
    int64_t offset = segment->written;

    segment->written += (int64_t)size;
    return disk_write(segment->descriptor, offset, data, size) ||
           disk_fail("write", segment->path, error);
}

static int open_note(const Segment *segment, int flags)
{
    g_autofree char *directory = g_path_get_dirname(segment->path);
    g_autofree char *path = g_build_filename(directory, NOTE_NAME, NULL);

    return open(path, flags | O_CLOEXEC, 0600);
}

static Note note_new(const Segment *segment, int64_t durable)
{
    Note note = {durable, 0, ""};

    note.checksum = header_checksum(segment, &note, offsetof(Note, boot));
    return note;
}

static bool learn_boot(Note *note)
{
    g_autofree char *boot = NULL;

    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL))
        g_strlcpy(note->boot, boot, sizeof note->boot);
    return boot != NULL;
}

/* The records are safe without a note, so a failure does not refuse them. */
static void start_note(Segment *segment)
{
    Note note = note_new(segment, 0);

    learn_boot(&note);
    if (segment->note_descriptor < 0)
        segment->note_descriptor = open_note(segment, O_WRONLY | O_CREAT);
    disk_write(segment->note_descriptor, 0, &note, sizeof note);
}

/* Gives how much of the segment was acknowledged: at least, or if `exact`, at most too. */
static int64_t read_note(const Segment *segment, bool *exact)
{
    int descriptor = open_note(segment, O_RDONLY);
    Note note = {0}, now = {0};

    if (descriptor >= 0) {
        disk_read(descriptor, 0, &note, sizeof note);
        close(descriptor);
    }
    *exact = learn_boot(&now) && memcmp(note.boot, now.boot, sizeof now.boot) == 0;
    return note.checksum == note_new(segment, note.durable).checksum ? note.durable : 0;
}

static bool start_file(Segment *segment, GError **error)
{
    FileHeader header = {SPOOL_MARK, SPOOL_VERSION, segment->layout, segment->created, 0};

    header.checksum = header_checksum(segment, &header, sizeof header);
    if (segment->descriptor < 0)
        segment->descriptor = open(segment->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (segment->descriptor < 0)
        return disk_fail("create", segment->path, error);
    start_note(segment);
    return append(segment, &header, sizeof header, error);
}

bool segment_write(Segment *segment, const Receipt *receipt, Slice rows, GError **error)
{
    FrameHeader header = {FRAME_MARK,
                          (uint32_t)rows.size,
                          *receipt,
                          segment->bytes,
                          XXH3_64bits(rows.data, rows.size),
                          0};

    header.checksum = header_checksum(segment, &header, sizeof header);
    return (segment->written > 0 || start_file(segment, error)) &&
           append(segment, &header, sizeof header, error) &&
           append(segment, rows.data, rows.size, error);
}

bool segment_sync(Segment *segment, GError **error)
{
    Note note = note_new(segment, segment->written);

    if (fdatasync(segment->descriptor) != 0)
        return disk_fail("sync", segment->path, error);
    if (segment->bytes == 0 && !disk_sync_parent(segment->path, error))
        return false;
    disk_write(segment->note_descriptor, 0, &note, offsetof(Note, boot));
    return true;
}

bool segment_roll_back(Segment *segment, GError **error)
{
    if (segment->written == segment->bytes)
        return true;
    if (ftruncate(segment->descriptor, segment->bytes) != 0 || fdatasync(segment->descriptor) != 0)
        return disk_fail("cut", segment->path, error);
    segment->written = segment->bytes;
    return true;
}

typedef struct {
    const Segment *segment;
    int descriptor;
    int64_t offset, end;
    int64_t skipped_from; /* the first byte that belongs to no sound frame; or -1 */
    FrameHeader frame;
    GString *rows;
} Scan;

static bool scan_open(Scan *scan, const Segment *segment, int flags, GError **error)
{
    *scan = (Scan){.segment = segment,
                   .descriptor = open(segment->path, flags | O_CLOEXEC),
                   .offset = sizeof(FileHeader),
                   .end = segment->bytes,
                   .skipped_from = -1,
                   .rows = g_string_new(NULL)};
    return scan->descriptor >= 0 || disk_fail("open", segment->path, error);
}

static void scan_clear(Scan *scan)
{
    if (scan->descriptor >= 0)
        close(scan->descriptor);
    g_string_free(scan->rows, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* What is past the file's end reads as zeros, which no checksum passes. */
static bool scan_read(const Scan *scan, int64_t offset, void *data, size_t size, GError **error)
{
    gssize count = disk_read(scan->descriptor, offset, data, size);

    if (count < 0)
        return disk_fail("read", scan->segment->path, error);
    memset((char *)data + count, 0, size - (size_t)count);
    return true;
}

static bool read_frame(Scan *scan, bool *sound, GError **error)
{
    FrameHeader *frame = &scan->frame;
    int64_t start = scan->offset + (int64_t)sizeof *frame;

    if (!scan_read(scan, scan->offset, frame, sizeof *frame, error))
        return false;
    *sound = frame->checksum == header_checksum(scan->segment, frame, sizeof *frame) &&
             frame->size <= scan->end - start;
    if (!*sound)
        return true;
    scan->rows->len = 0;
    if (!scan_read(scan, start, bytes_reserve(scan->rows, frame->size), frame->size, error))
        return false;
    *sound = frame->rows_checksum == XXH3_64bits(scan->rows->str, frame->size);
    scan->offset = *sound ? start + frame->size : scan->offset;
    return true;
}

static bool seek_mark(Scan *scan, GError **error)
{
    g_autofree char *chunk = g_malloc(SEARCH_BYTES);
    size_t size = strlen(FRAME_MARK);

    for (scan->offset++; scan->offset < scan->end; scan->offset += (int64_t)(SEARCH_BYTES - size)) {
        if (!scan_read(scan, scan->offset, chunk, SEARCH_BYTES, error))
            return false;

        const char *mark = memmem(chunk, SEARCH_BYTES, FRAME_MARK, size);
        if (mark) {
            scan->offset += mark - chunk;
            break;
        }
    }
    return true;
}

/* Goes to the next sound frame, if there is one. */
static bool scan_next(Scan *scan, bool *found, GError **error)
{
    for (*found = false; !*found && scan->offset < scan->end;) {
        if (!read_frame(scan, found, error))
            return false;
        if (!*found && scan->skipped_from < 0)
            scan->skipped_from = scan->offset;
        if (!*found && !seek_mark(scan, error))
            return false;
    }
    return true;
}

static bool read_header(const Scan *scan, Segment *segment, GError **error)
{
    FileHeader header;

    if (!scan_read(scan, 0, &header, sizeof header, error))
        return false;
    /* Without a sound header, the frames still speak for themselves. */
    if (header.checksum == header_checksum(segment, &header, sizeof header)) {
        segment->layout = header.layout;
        segment->created = header.created;
    }
    return memcmp(header.mark, SPOOL_MARK, sizeof header.mark) != 0 ||
           header.version == SPOOL_VERSION || header.version == 0 ||
           fail(error, LADLE_ERROR_DATA,
                "%s has another format version than %d; let the Ladle that wrote it write it out",
                segment->path, SPOOL_VERSION);
}

/* A gap is damage if it lies in what was acknowledged, or a frame after it was written when it was
 * durable. */
static bool cut_torn_end(Scan *scan, int64_t acknowledged, GError **error)
{
    int64_t gap = -1; /* the first after all that is known to have been durable */

    for (bool found = true; found;) {
        scan->skipped_from = -1;
        if (!scan_next(scan, &found, error))
            return false;
        gap = gap < 0 ? scan->skipped_from : gap;
        if (found && scan->frame.durable > gap)
            gap = -1;
    }
    scan->offset = sizeof(FileHeader);
    if (gap < acknowledged)
        return true;
    log_event(LOG_WARNING,
              "%s ends in a write that was not finished; dropping %" G_GINT64_FORMAT " bytes",
              scan->segment->path, scan->end - gap);
    scan->end = gap;
    return ftruncate(scan->descriptor, gap) == 0 || disk_fail("cut", scan->segment->path, error);
}

Segment *segment_recover(const char *directory, const char *name, bool newest, Receipts *receipts,
                         GError **error)
{
    g_autoptr(Segment) segment =
        segment_named(directory, g_strndup(name, strlen(name) - strlen(SEGMENT_SUFFIX)));
    g_auto(Scan) scan;

    if (!scan_open(&scan, segment, O_RDWR, error) || !read_header(&scan, segment, error))
        return NULL;
    scan.end = lseek(scan.descriptor, 0, SEEK_END);

    bool exact;
    int64_t acknowledged = read_note(segment, &exact);
    if (newest && exact && !cut_torn_end(&scan, acknowledged, error))
        return NULL;
    scan.skipped_from = -1;
    for (bool found = true; found;) {
        if (!scan_next(&scan, &found, error))
            return NULL;
        if (found) {
            receipts_add(receipts, &scan.frame.receipt);
            segment->records += scan.frame.receipt.records;
        }
    }
    if (fdatasync(scan.descriptor) != 0) {
        disk_fail("sync", segment->path, error);
        return NULL;
    }
    segment->bytes = segment->written = scan.end;
    segment->in_doubt = true;
    segment->damaged = scan.skipped_from >= 0 || scan.end < acknowledged;
    return disk_sync_parent(segment->path, error) ? g_steal_pointer(&segment) : NULL;
}

typedef struct {
    BatchReader base;
    Segment *segment;
    Scan scan;
    const char *next;
    uint32_t left; /* records of the frame */
} Reader;

static bool read_rows(BatchReader *base, Batch *batch, GError **error)
{
    Reader *reader = (Reader *)base;

    for (size_t bytes = 0; batch_has_room(batch, bytes); reader->left--, batch->rows++) {
        bool found = true;

        while (found && reader->left == 0) {
            if (!scan_next(&reader->scan, &found, error))
                return false;
            reader->next = reader->scan.rows->str;
            reader->left = found ? reader->scan.frame.receipt.records : 0;
        }
        if (!found)
            break;

        const char *start = reader->next;
        for (size_t i = 0; i < base->schema->count; i++)
            reader->next = value_unpack(reader->next, &batch->columns[i]);
        bytes += (size_t)(reader->next - start);
    }
    reader->segment->damaged |= reader->scan.skipped_from >= 0;
    return true;
}

static void reader_free(BatchReader *base)
{
    scan_clear(&((Reader *)base)->scan);
    g_free(base);
}

BatchReader *segment_read(Segment *segment, const Schema *schema, GError **error)
{
    Reader *reader = g_new(Reader, 1);
    g_autoptr(BatchReader) base = &reader->base;

    *reader = (Reader){.base = {schema, read_rows, reader_free}, .segment = segment};
    return scan_open(&reader->scan, segment, O_RDONLY, error) ? g_steal_pointer(&base) : NULL;
}

bool segment_remove(Segment *segment, GError **error)
{
    g_autofree char *aside = g_strconcat(segment->path, SEGMENT_DAMAGED_SUFFIX, NULL);

    if ((segment->damaged ? rename(segment->path, aside) : unlink(segment->path)) != 0 &&
        errno != ENOENT)
        return disk_fail("remove", segment->path, error);
    if (segment->damaged)
        log_event(LOG_ERROR, "%s was damaged on disk; its sound records were published", aside);
    return disk_sync_parent(segment->path, error);
}
