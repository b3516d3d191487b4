/* Nothing in the middle of a file tells whether it lies inside quotes. So where a dialect has
 * them, a split's start is found by skipping records from the start before it. */
#include "formats/text/text_file.h"

#include "core/zone.h"
#include "formats/text/charset.h"

/* An open quote makes one record of the rest of a file; this bounds the memory that costs. */
#define DEFAULT_MAX_RECORD_BYTES (128 << 20)
/* A binary value takes up to three times its size as text. */
#define WRITTEN_MAX_RECORD_BYTES (3 * MAX_RECORD_BYTES)
#define LINE_BITS 40
#define MAX_SPLITS (1 << 20)
#define CHUNK_BYTES (64 * 1024)

static bool is_seekable(const TextFile *text)
{
    return text->codec->kind == CODEC_NONE && !text->encoding;
}

/* Reads `size` bytes and drops them, but counts the line ends among them. */
static bool pass_bytes(Source *source, int64_t size, char line_end, int64_t *lines, GError **error)
{
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);

    for (gssize count = 1; size > 0 && count > 0; size -= count) {
        count = source->read(source, chunk, (size_t)MIN(size, CHUNK_BYTES), error);
        if (count < 0)
            return false;
        for (char *at = chunk; lines && (at = memchr(at, line_end, (size_t)(chunk + count - at)));
             at++)
            ++*lines;
    }
    return true;
}

static Source *open_sample(const TextFile *text, int64_t offset)
{
    return text->sample_file->open(text->sample_file, offset, text->sample_file->size - offset,
                                   NULL);
}

static Source *open_text(const TextFile *text, int64_t offset, GError **error)
{
    InputFile *file = text->file;

    if (text->sample_is_whole)
        return open_sample(text, offset);
    if (is_seekable(text)) {
        offset += (int64_t)text->mark_bytes;
        return file->open(file, offset, file->size - offset, error);
    }

    g_autoptr(Source) source = file->open(file, 0, file->size, error);
    if (!source)
        return NULL;
    source = decompressing_source(text->codec, source);
    if (!pass_bytes(source, (int64_t)text->mark_bytes, 0, NULL, error))
        return NULL;
    if (text->encoding)
        source = charset_decoding_source(text->encoding, source);
    return pass_bytes(source, offset, 0, NULL, error) ? g_steal_pointer(&source) : NULL;
}

static bool read_decoded_sample(TextFile *text, GError **error)
{
    text->sample_is_whole = false;

    g_autoptr(Source) source = open_text(text, 0, error);
    gssize size = source ? source_fill(source, text->sample_buffer, SAMPLE_BYTES, error) : -1;
    text->sample = (Slice){text->sample_buffer, (size_t)MAX(size, 0)};
    text->sample_is_whole = size < SAMPLE_BYTES;
    return size >= 0;
}

/* What Ladle wrote may start with any bytes; its name and its manifest say how to read it. */
static bool read_sample(TextFile *text, const char *encoding, bool written, GError **error)
{
    InputFile *file = text->file;

    text->sample = (Slice){text->sample_buffer, (size_t)MIN(file->size, SAMPLE_BYTES)};
    text->sample_is_whole = file->size <= SAMPLE_BYTES;
    if (!input_file_read(file, 0, text->sample_buffer, text->sample.size, error))
        return false;
    text->codec = file_codec_detect(file->path, written ? slice_of("") : text->sample);
    if (text->codec->kind != CODEC_NONE && !read_decoded_sample(text, error))
        return false;

    text->mark_bytes = written ? 0 : charset_byte_order_mark(text->sample, &encoding);
    text->sample.data += text->mark_bytes;
    text->sample.size -= text->mark_bytes;
    text->encoding = encoding;
    return !encoding || read_decoded_sample(text, error);
}

TextFile *text_file_open(InputFile *file, const FormatOptions *options, GError **error)
{
    g_autoptr(TextFile) text = g_new0(TextFile, 1);
    const char *encoding;

    pthread_mutex_init(&text->lock, NULL);
    text->file = file;
    text->sample_buffer = g_malloc(SAMPLE_BYTES);
    text->max_record_bytes = (size_t)json_get_integer(options->text, "max_record_bytes",
                                                      options->written ? WRITTEN_MAX_RECORD_BYTES
                                                                       : DEFAULT_MAX_RECORD_BYTES);
    if (!charset_from_options(options->text, &encoding, error) ||
        !zone_from_option(options->text, &text->zone, error) ||
        !read_sample(text, encoding, options->written != NULL, error))
        return NULL;
    text->sample_file = input_file_from_memory(file->path, text->sample.data, text->sample.size);
    return g_steal_pointer(&text);
}

void text_file_free(TextFile *text)
{
    if (!text)
        return;
    pthread_mutex_destroy(&text->lock);
    g_clear_pointer(&text->zone, g_time_zone_unref);
    input_file_free(text->sample_file);
    g_free(text->sample_buffer);
    g_free(text->starts);
    g_free(text->lines_before);
    g_free(text);
}

Records *text_file_sample(const TextFile *text, const Dialect *dialect, int64_t offset)
{
    Records *records = records_new(dialect, open_sample(text, offset), offset, SIZE_MAX / 2);

    while (!records->drained)
        records_refill(records, NULL);
    return records;
}

void text_file_split(TextFile *text, int64_t offset, int64_t line, int64_t split_bytes)
{
    int64_t data_bytes = text->file->size - (int64_t)text->mark_bytes - offset;

    text->split_bytes = MAX(split_bytes, data_bytes / MAX_SPLITS + 1);
    text->split_count = 1;
    if (is_seekable(text) && split_bytes > 0 && data_bytes > 0)
        text->split_count += (size_t)((data_bytes - 1) / text->split_bytes);
    text->starts = g_new(int64_t, text->split_count);
    text->lines_before = g_new(int64_t, text->split_count);
    for (size_t i = 0; i < text->split_count; i++)
        text->starts[i] = text->lines_before[i] = -1;
    text->starts[0] = offset;
    text->lines_before[0] = line - 1;
}

/* A split has the records that start from its boundary to the next one. */
static int64_t boundary(const TextFile *text, size_t split)
{
    return split < text->split_count ? text->starts[0] + (int64_t)split * text->split_bytes
                                     : INT64_MAX;
}

static Records *open_records(const TextFile *text, int64_t offset, int64_t stop, GError **error)
{
    Source *source = offset < stop ? open_text(text, offset, error) : open_sample(text, 0);
    Records *records = NULL;

    if (source) {
        records = records_new(&text->dialect, source, offset, text->max_record_bytes);
        records->stop_offset = stop;
    }
    return records;
}

/* A long record covers several boundaries, whose splits all start after it. */
static void note_start(TextFile *text, size_t split, int64_t offset)
{
    do
        text->starts[split++] = offset;
    while (boundary(text, split) <= offset);
}

static bool skip_to_split(TextFile *text, int64_t from, size_t split, GError **error)
{
    g_autoptr(Records) records = open_records(text, from, boundary(text, split), error);

    if (!records)
        return false;
    if (!records_skip(records, error)) {
        int64_t lines = 1;
        bool too_large = error && error_is(*error, LADLE_ERROR_TOO_LARGE);
        g_autoptr(Source) source = too_large ? open_text(text, 0, NULL) : NULL;

        if (source &&
            pass_bytes(source, records_offset(records), text->dialect.line_end, &lines, NULL))
            g_prefix_error(error, "line %" G_GINT64_FORMAT " ", lines);
        return false;
    }
    note_start(text, split, records_offset(records));
    return true;
}

/* Gives an offset just before the split's boundary whose byte no escape protects, or -1. */
static bool find_foothold(const TextFile *text, size_t split, int64_t *offset, GError **error)
{
    char before[64];
    char escape = text->dialect.escape;

    *offset = boundary(text, split) - 1;
    if (!escape)
        return true;

    size_t size = (size_t)MIN(*offset - text->starts[0], (int64_t)sizeof before);
    if (!input_file_read(text->file, (int64_t)text->mark_bytes + *offset - (int64_t)size, before,
                         size, error))
        return false;
    for (; size > 0 && before[size - 1] == escape; size--)
        --*offset;
    *offset = size > 0 ? *offset : -1;
    return true;
}

static bool find_start(TextFile *text, size_t split, GError **error)
{
    size_t known = split;
    int64_t foothold = -1;

    if (text->starts[split] < 0 && !text->dialect.quote &&
        !find_foothold(text, split, &foothold, error))
        return false;
    if (foothold >= 0)
        return skip_to_split(text, foothold, split, error);
    while (text->starts[known] < 0)
        known--;
    for (; known < split; known++)
        if (!skip_to_split(text, text->starts[known], known + 1, error))
            return false;
    return true;
}

Records *text_file_records(TextFile *text, size_t split, GError **error)
{
    pthread_mutex_lock(&text->lock);
    int64_t start = find_start(text, split, error) ? text->starts[split] : -1;
    pthread_mutex_unlock(&text->lock);

    Records *records =
        start < 0 ? NULL : open_records(text, start, boundary(text, split + 1), error);
    if (records)
        records->line = ((int64_t)split << LINE_BITS) + 1;
    return records;
}

bool text_file_refill(TextFile *text, Records *records, GError **error)
{
    if (records_refill(records, error))
        return true;
    if (error && error_is(*error, LADLE_ERROR_TOO_LARGE)) {
        g_autofree char *place = text_file_locate(text, records->line);
        g_prefix_error(error, "%s ", place);
    }
    return false;
}

void text_file_reached_end(TextFile *text, const Records *records)
{
    size_t next = (size_t)(records->line >> LINE_BITS) + 1;

    /* Whoever holds the lock may be searching for this very start, and needs no help. */
    if (next < text->split_count && pthread_mutex_trylock(&text->lock) == 0) {
        note_start(text, next, records_offset(records));
        pthread_mutex_unlock(&text->lock);
    }
}

static int64_t count_lines_before(TextFile *text, size_t split)
{
    size_t known = split;

    while (text->lines_before[known] < 0)
        known--;
    if (known < split) {
        g_autoptr(Source) source = open_text(text, text->starts[known], NULL);
        int64_t lines = text->lines_before[known];

        if (source && pass_bytes(source, text->starts[split] - text->starts[known],
                                 text->dialect.line_end, &lines, NULL))
            text->lines_before[split] = lines;
    }
    return text->lines_before[split];
}

char *text_file_locate(TextFile *text, int64_t position)
{
    size_t split = (size_t)(position >> LINE_BITS);
    int64_t line = position - ((int64_t)split << LINE_BITS);

    pthread_mutex_lock(&text->lock);
    int64_t before = find_start(text, split, NULL) ? count_lines_before(text, split) : -1;
    int64_t start = text->starts[split];
    pthread_mutex_unlock(&text->lock);

    if (before < 0)
        return g_strdup_printf("line %" G_GINT64_FORMAT " after byte %" G_GINT64_FORMAT, line,
                               start);
    return g_strdup_printf("line %" G_GINT64_FORMAT, before + line);
}

bool text_file_has_suffix(const char *path, const char *const *suffixes)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autofree char *plain = file_codec_strip_suffix(lower);
    const char *suffix = strrchr(plain, '.');

    return suffix && g_strv_contains(suffixes, suffix);
}
