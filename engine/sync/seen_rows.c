#include "engine/sync/seen_rows.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#define BLOCK_HASHES (32 * 1024)
#define BLOCK_BYTES (sizeof(uint64_t) * (size_t)BLOCK_HASHES)

/* Open addressing. */
typedef struct {
    uint64_t hash;
    uint64_t state; /* 0 while it is free, else the count plus one */
} Slot;

struct SeenRows {
    Slot *slots;
    size_t size;
};

static Slot *slot_for(const SeenRows *seen, uint64_t hash)
{
    size_t index = hash % seen->size;

    while (seen->slots[index].state && seen->slots[index].hash != hash)
        index = index + 1 == seen->size ? 0 : index + 1;
    return &seen->slots[index];
}

static SeenRows *seen_rows_new(size_t count, GError **error)
{
    size_t size = count + count / 3 + 1;
    Temporary file = TEMPORARY_EMPTY;

    if (!temporary_open(&file, error))
        return NULL;
    errno = posix_fallocate(file.descriptor, 0, (off_t)(size * sizeof(Slot)));

    Slot *slots = errno ? MAP_FAILED
                        : mmap(NULL, size * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED,
                               file.descriptor, 0);
    if (slots == MAP_FAILED)
        temporary_fail(error);
    temporary_close(&file);
    return slots == MAP_FAILED ? NULL : g_memdup2(&(SeenRows){slots, size}, sizeof(SeenRows));
}

static bool fill(SeenRows *seen, InputFile *file, GError **error)
{
    g_autoptr(Source) source = file->open(file, 0, file->size, error);
    g_autofree uint64_t *block = g_new(uint64_t, BLOCK_HASHES);
    gssize size = -1;

    while (source && (size = source_fill(source, block, BLOCK_HASHES * sizeof *block, error)) > 0) {
        for (size_t i = 0; i < (size_t)size / sizeof *block; i++) {
            Slot *slot = slot_for(seen, load_le64(&block[i]));

            *slot = (Slot){load_le64(&block[i]), MAX(slot->state, 1) + 1};
        }
    }
    return size == 0;
}

SeenRows *seen_rows_load(const SyncContext *context, const char *name, int64_t count,
                         const Cancel *cancel, GError **error)
{
    g_autofree char *plain = store_clean_path(name, error);
    g_autofree char *path = plain ? store_join(context->table->target, plain) : NULL;
    FileInfo info;

    if (!path || !store_stat(context->store, path, &info, error))
        return NULL;
    if (info.bytes / (int64_t)sizeof(uint64_t) != count)
        return fail_null(error, LADLE_ERROR_DATA, "%s is damaged; reload with the mode replace",
                         path);

    g_autoptr(InputFile) file = store_input(context->store, path, info.bytes, cancel);
    SeenRows *seen = seen_rows_new((size_t)count, error);
    if (seen && !fill(seen, file, error))
        g_clear_pointer(&seen, seen_rows_free);
    return seen;
}

void seen_rows_free(SeenRows *seen)
{
    if (seen)
        munmap(seen->slots, seen->size * sizeof(Slot));
    g_free(seen);
}

bool seen_rows_take(SeenRows *seen, uint64_t hash)
{
    Slot *slot = slot_for(seen, hash);
    bool found = slot->state > 1;

    slot->state -= found;
    return found;
}

bool hash_list_add(HashList *list, uint64_t hash, GError **error)
{
    if (!list->latest) {
        list->file = TEMPORARY_EMPTY;
        list->latest = g_string_new(NULL);
    }
    bytes_commit(list->latest, store_le64(bytes_reserve(list->latest, sizeof hash), hash));
    list->count++;
    list->sum += hash;
    if (list->count % BLOCK_HASHES != 0)
        return true;
    list->latest->len = 0;
    return temporary_append(&list->file, list->latest->str, BLOCK_BYTES, error);
}

void hash_list_clear(HashList *list)
{
    if (list->latest) {
        temporary_close(&list->file);
        g_string_free(list->latest, TRUE);
    }
    *list = (HashList){0};
}

static bool copy_list(const HashList *list, Sink *sink, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);

    for (int64_t offset = 0; offset < list->file.size; offset += BLOCK_BYTES)
        if (!temporary_read(&list->file, offset, block, BLOCK_BYTES, error) ||
            !sink->write(sink, block, BLOCK_BYTES, error))
            return false;
    return !list->latest || sink->write(sink, list->latest->str, list->latest->len, error);
}

json_t *hash_lists_upload(const HashList *lists, size_t count, const SyncContext *context,
                          GError **error)
{
    g_autoptr(Upload) upload = publication_upload(context->publication, context->cancel, error);

    for (size_t i = 0; upload && i < count; i++)
        if (!copy_list(&lists[i], upload_sink(upload), error))
            return NULL;
    return upload ? upload_finish(upload, error) : NULL;
}
