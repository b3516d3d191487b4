#include "engine/publish/change.h"

#include "core/log.h"
#include "engine/publish/removed.h"
#include "engine/publish/target.h"
#include "formats/avro/schema.h"

#define PART_PREFIX "part-m-"

char *change_part_name(const PublicationSpec *spec, uint64_t number)
{
    g_autofree char *suffix = spec->format->suffix(spec->options);

    return g_strdup_printf(PART_PREFIX "%05" G_GUINT64_FORMAT "%s", number, suffix);
}

bool change_check_base(const Publication *publication, const Manifest *now, GError **error)
{
    const Manifest *base = publication->base;

    if (!publication->incremental || publication->spec.mode == MODE_REPLACE ||
        (base && now ? base->generation == now->generation &&
                           json_equal(json_object_get(base->json, "run_id"),
                                      json_object_get(now->json, "run_id"))
                     : base == now))
        return true;
    return fail(error, LADLE_ERROR_CONFLICT,
                "another run changed %s during this refresh, which published nothing; run it again",
                publication->spec.target);
}

/* The directory that an added file goes to, within the target. */
static char *directory_of(const json_t *file)
{
    const char *name = json_get_string(file, "name", NULL);

    return name ? store_parent(name) : g_strdup(json_get_string(file, "partition", ""));
}

/* The paths that new files must not take: the manifest's, and any others beside the new files. */
static bool find_taken(const Publication *publication, const json_t *kept, GHashTable *taken,
                       GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *file;
    size_t index;

    json_array_foreach (kept, index, file)
        g_hash_table_add(taken, g_strdup(json_get_string(file, "name", "")));
    json_array_foreach (publication->added, index, file) {
        char *directory = directory_of(file);
        if (!g_hash_table_add(seen, directory))
            continue;

        g_autofree char *path = store_join(publication->spec.target, directory);
        g_autoptr(GError) cause = NULL;
        g_autoptr(GPtrArray) entries = store_list(publication->store, path, NULL, 0, &cause);
        if (!entries && !error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error))
            return false;
        for (guint i = 0; entries && i < entries->len; i++)
            g_hash_table_add(taken, store_join(directory, ((FileInfo *)entries->pdata[i])->name));
    }
    return true;
}

/* One more than the number in a part's name; 0 for any other. */
static uint64_t number_after(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    uint64_t number = g_str_has_prefix(name, PART_PREFIX)
                          ? g_ascii_strtoull(name + strlen(PART_PREFIX), NULL, 10)
                          : UINT64_MAX;

    return number < UINT32_MAX ? number + 1 : 0;
}

static uint64_t next_part_number(GHashTable *taken)
{
    GHashTableIter iterator;
    uint64_t next = 0;
    void *path;

    for (g_hash_table_iter_init(&iterator, taken); g_hash_table_iter_next(&iterator, &path, NULL);)
        next = MAX(next, number_after(path));
    return next;
}

/* The name that a file was given, or else the next that is safe from `number` on. */
static char *choose_name(const PublicationSpec *spec, const json_t *file, const json_t *lately,
                         uint64_t *number, GError **error)
{
    const char *given = json_get_string(file, "name", NULL);

    for (;;) {
        g_autofree char *part = given ? NULL : change_part_name(spec, (*number)++);
        g_autofree char *path =
            given ? g_strdup(given)
                  : g_strjoin("/", ".", json_get_string(file, "partition", ""), part, NULL);
        g_autofree char *name = store_clean_path(path, error);

        *number = given ? MAX(*number, number_after(given)) : *number;
        if (!name || !removed_threatens(lately, name, json_get_integer(file, "bytes", 0)))
            return g_steal_pointer(&name);
        if (given)
            return fail_null(error, LADLE_ERROR_CONFLICT,
                             "another run changed %s during this one, which published nothing; "
                             "run it again",
                             spec->target);
    }
}

/* Gives each added file its name, in Publication.files and in `moves`. */
static bool name_files(Publication *publication, const Manifest *previous, GHashTable *taken,
                       json_t *moves, GError **error)
{
    const PublicationSpec *spec = &publication->spec;
    g_autoptr(json_t) lately = removed_lately(previous);
    uint64_t number = next_part_number(taken);
    json_t *file;
    size_t index;

    json_array_foreach (publication->added, index, file) {
        char *name = choose_name(spec, file, lately, &number, error);

        if (!name)
            return false;
        if (!g_hash_table_add(taken, name))
            return fail(error, LADLE_ERROR_CONFLICT, "%s already holds %s", spec->target, name);

        json_t *listed = json_pack("{s:s, s:s}", "name", name, "run_id", spec->run_id);
        json_object_update(listed, file);
        json_object_del(listed, "staged");
        json_object_del(listed, "partition");
        json_array_append_new(publication->files, listed);
        json_array_append_new(moves, json_pack("{s:O, s:s}", "staged",
                                               json_object_get(file, "staged"), "name", name));
    }
    return true;
}

/* Adds the partitions that have new files to `clear`, and takes their old files out of `kept`. */
static bool clear_partitions(const Publication *publication, json_t *clear, json_t *kept,
                             GError **error)
{
    g_autoptr(GHashTable) cleared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) before = json_copy(kept);
    json_t *file;
    size_t index;

    json_array_foreach (publication->added, index, file) {
        const char *partition = json_get_string(file, "partition", "");
        g_autofree char *path = store_join(publication->spec.target, partition);

        if (!*partition || !g_hash_table_add(cleared, (char *)partition))
            continue;
        if (!target_check_disposable(publication->store, path, NULL, "replace", error))
            return false;
        json_array_append_new(clear, json_string(partition));
    }
    json_array_clear(kept);
    json_array_foreach (before, index, file) {
        g_autofree char *directory = directory_of(file);
        if (!g_hash_table_contains(cleared, directory))
            json_array_append(kept, file);
    }
    return true;
}

/* Adds the files that a refresh removes to `clear`, and takes them out of `kept`. */
static void clear_removed(const Publication *publication, json_t *clear, json_t *kept)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) before = json_copy(kept);
    json_t *item;
    size_t index;

    json_array_foreach (publication->removed, index, item)
        g_hash_table_add(removed, (char *)json_string_value(item));
    json_array_extend(clear, publication->removed);
    json_array_clear(kept);
    json_array_foreach (before, index, item)
        if (!g_hash_table_contains(removed, json_get_string(item, "name", "")))
            json_array_append(kept, item);
}

static bool holds_data_file(const json_t *files)
{
    const json_t *file;
    size_t index;

    json_array_foreach (files, index, file)
        if (!name_is_hidden(json_get_string(file, "name", PART_PREFIX)))
            return true;
    return false;
}

/* Readers take the columns from the files, and so refuse a directory that has none. */
static bool keep_a_data_file(Publication *publication, const json_t *kept, GError **error)
{
    const PublicationSpec *spec = &publication->spec;

    if (json_array_size(publication->removed) == 0 || spec->partitions || holds_data_file(kept) ||
        holds_data_file(publication->added))
        return true;

    g_autoptr(Upload) upload = publication_upload(publication, publication->cancel, error);
    g_autoptr(BatchWriter) writer =
        upload ? spec->format->open_writer(upload_sink(upload), spec->schema, spec->options, error)
               : NULL;
    json_t *file = writer && writer->finish(writer, error) ? upload_finish(upload, error) : NULL;
    if (!file)
        return false;
    json_object_set_new(file, "rows", json_integer(0));
    json_array_append_new(publication->added, file);
    return true;
}

/* The sum of a field over the files; NULL if one that another program wrote lacks it. */
static json_t *total(const json_t *files, const char *key)
{
    uint64_t sum = 0;
    const json_t *file;
    size_t index;

    json_array_foreach (files, index, file) {
        if (!json_object_get(file, key) && !json_object_get(file, "run_id"))
            return NULL;
        sum += (uint64_t)json_get_integer(file, key, 0);
    }
    return json_integer((json_int_t)sum);
}

static char *manifest_text(const Publication *publication, const Manifest *previous, json_t *files)
{
    const PublicationSpec *spec = &publication->spec;
    g_autofree char *now = timestamp_now();
    g_autoptr(json_t) manifest = json_pack(
        "{s:i, s:I, s:s, s:s, s:O?, s:O?, s:s, s:s*, s:s*, s:O*, s:s*, s:o, s:o*, s:o?, s:o, s:O, "
        "s:O*, s:o, s:o*}",
        "version", MANIFEST_VERSION, "generation",
        (json_int_t)(previous ? previous->generation + 1 : 1), "run_id", spec->run_id, "created_at",
        now, "source", spec->source, "snapshot", spec->snapshot, "format", spec->format->name,
        "compression", spec->options->compression, "types", spec->options->types, "text",
        spec->options->text, "table", spec->schema->name, "columns", schema_to_json(spec->schema),
        "partitions", spec->partitions ? schema_to_json(spec->partitions) : NULL, "rows",
        total(files, "rows"), "bytes", total(files, "bytes"), "files", files, "incremental",
        publication->incremental, "earlier_runs", manifest_recent_runs(previous), "removed",
        publication->store->deletes_late ? removed_after(previous, files) : NULL);
    g_autofree char *text = json_dumps(manifest, JSON_INDENT(1));

    return g_strconcat(text, "\n", NULL);
}

json_t *change_plan(void *context, size_t index, GError **error)
{
    Publication *publication = ((Publication *const *)context)[index];
    const PublicationSpec *spec = &publication->spec;
    g_auto(TargetState) state = {0};
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_t) clear = json_array();
    g_autoptr(json_t) moves = json_array();

    if (!target_inspect(publication->store, spec, &state, error) ||
        !change_check_base(publication, state.manifest, error))
        return NULL;
    if (spec->mode == MODE_REPLACE)
        json_array_append_new(clear, json_string(""));
    else if (state.exists && (!find_taken(publication, state.files, taken, error) ||
                              (spec->mode == MODE_REPLACE_PARTITIONS &&
                               !clear_partitions(publication, clear, state.files, error))))
        return NULL;
    clear_removed(publication, clear, state.files);
    if (!keep_a_data_file(publication, state.files, error) ||
        !name_files(publication, state.manifest, taken, moves, error))
        return NULL;
    json_array_extend(state.files, publication->files);

    g_autofree char *schema = avro_schema_text(spec->schema, spec->options);
    g_autofree char *manifest = manifest_text(publication, state.manifest, state.files);
    json_t *records = json_deep_copy(spec->records) ?: json_object();
    json_object_update_new(records, json_pack("{s:s, s:s, s:s}", "_schema.avsc", schema,
                                              MANIFEST_NAME, manifest, "_SUCCESS", ""));
    return json_pack("{s:b, s:O, s:O, s:o}", "fresh", !state.exists, "clear", clear, "files", moves,
                     "records", records);
}
