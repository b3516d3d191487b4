#include "engine/publish/target.h"

#include "formats/registry.h"

#define MAX_DEPTH 64

typedef struct {
    Store *store;
    const char *top, *action;
    GHashTable *own; /* the directories that the manifest has files in, relative to the top */
} Guard;

void target_state_clear(TargetState *state)
{
    manifest_free(state->manifest);
    json_decref(state->files);
}

/* A directory that has just gone is empty. */
static GPtrArray *list_below(Store *store, const char *top, const char *below, GError **error)
{
    g_autofree char *path = store_join(top, below);
    g_autoptr(GError) cause = NULL;
    GPtrArray *entries = store_list(store, path, NULL, 0, &cause);

    return entries || !error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) ? entries
                                                                           : g_ptr_array_new();
}

/* A table's own directories are partitions, or hidden ones such as _temporary and all in them. */
static bool guard_directory(const Guard *guard, const char *below, bool hidden, int depth,
                            GError **error)
{
    g_autoptr(GPtrArray) entries = list_below(guard->store, guard->top, below, error);

    for (guint i = 0; entries && i < entries->len; i++) {
        const FileInfo *entry = entries->pdata[i];
        g_autofree char *path = store_join(below, entry->name);
        bool hides = hidden || name_is_hidden(entry->name);
        bool foreign = entry->is_directory
                           ? depth == MAX_DEPTH || !(hides || strchr(entry->name, '=') ||
                                                     g_hash_table_contains(guard->own, path))
                           : *below && g_str_equal(entry->name, MANIFEST_NAME);

        if (foreign)
            return fail(error, LADLE_ERROR_CONFLICT,
                        "cannot %s %s: it holds other tables or directories, such as %s; name one "
                        "table's own directory, or delete those first",
                        guard->action, guard->top, entry->is_directory ? path : below);
        if (entry->is_directory && !guard_directory(guard, path, hides, depth + 1, error))
            return false;
    }
    return entries != NULL;
}

bool target_check_disposable(Store *store, const char *directory, Manifest **manifest,
                             const char *action, GError **error)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GError) cause = NULL;
    Guard guard = {store, directory, action, own};
    const json_t *file;
    size_t index;

    if (!*directory)
        return fail(error, LADLE_ERROR_INVALID,
                    "cannot %s the store's root; name a directory below it", action);
    /* Replacing or deleting is the cure for a damaged manifest. */
    if (manifest && !manifest_read(store, directory, manifest, &cause) &&
        !error_forgive(&cause, LADLE_ERROR_DATA, error))
        return false;
    json_array_foreach (manifest &&*manifest ? (*manifest)->files : NULL, index, file)
        for (char *above = store_parent(json_get_string(file, "name", ""));
             g_hash_table_add(own, above);)
            above = store_parent(above);
    return guard_directory(&guard, "", false, 0, error);
}

bool target_check_outside_tables(Store *store, const char *target, GError **error)
{
    g_autofree char *above = g_strdup(target);

    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';

        g_autofree char *manifest = store_join(above, MANIFEST_NAME);
        g_autoptr(GError) cause = NULL;
        FileInfo info;
        if (store_stat(store, manifest, &info, &cause))
            return fail(error, LADLE_ERROR_CONFLICT,
                        "%s lies within the table %s, which could then be neither read nor "
                        "replaced; choose a directory outside it",
                        target, above);
        if (!error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error))
            return false;
    }
    return true;
}

/* Lists the data files that another program left. */
static bool adopt_files(Store *store, const char *top, const char *below, json_t *files,
                        GError **error)
{
    g_autoptr(GPtrArray) entries = list_below(store, top, below, error);

    for (guint i = 0; entries && i < entries->len; i++) {
        const FileInfo *entry = entries->pdata[i];
        g_autofree char *name = store_join(below, entry->name);

        if (name_is_hidden(entry->name))
            continue;
        if (!g_utf8_validate(name, -1, NULL))
            return fail(error, LADLE_ERROR_DATA, "%s holds a name that is not UTF-8; rename it",
                        top);
        if (!entry->is_directory)
            json_array_append_new(
                files, json_pack("{s:s, s:I}", "name", name, "bytes", (json_int_t)entry->bytes));
        else if (!adopt_files(store, top, name, files, error))
            return false;
    }
    return entries != NULL;
}

static bool fail_to_add(const PublicationSpec *spec, const char *reason, GError **error)
{
    return fail(error, LADLE_ERROR_CONFLICT,
                "cannot add to %s: %s; write as it was written, use mode \"replace\" or choose "
                "another directory",
                spec->target, reason);
}

static char *describe_field(const Schema *schema, size_t index)
{
    if (!schema || index >= schema->count)
        return g_strdup("missing");
    return g_strdup_printf("\"%s\" %s", schema->fields[index].name,
                           type_name(schema->fields[index].type).text);
}

static bool check_columns(const PublicationSpec *spec, const char *kind, const Schema *before,
                          const Schema *now, GError **error)
{
    for (size_t i = 0; i < MAX(before ? before->count : 0, now ? now->count : 0); i++) {
        g_autofree char *there = describe_field(before, i);
        g_autofree char *here = describe_field(now, i);

        if (!g_str_equal(there, here)) {
            g_autofree char *reason =
                g_strdup_printf("%s %zu is %s there and %s in this run", kind, i + 1, there, here);
            return fail_to_add(spec, reason, error);
        }
    }
    return true;
}

bool target_check_like_manifest(const PublicationSpec *spec, const Manifest *manifest,
                                GError **error)
{
    const json_t *text = spec->options->text;

    if (!g_str_equal(manifest->format, spec->format->name)) {
        g_autofree char *reason =
            g_strdup_printf("its format is %s, not %s", manifest->format, spec->format->name);
        return fail_to_add(spec, reason, error);
    }
    bool for_hive = g_str_equal(json_get_string(manifest->json, "types", ""), "hive");
    if (for_hive != (g_strcmp0(spec->options->types, "hive") == 0))
        return fail_to_add(spec,
                           for_hive ? "its files are in the type profile hive"
                                    : "its files are not in the type profile hive",
                           error);
    if (manifest->text && text && !json_equal(manifest->text, text)) {
        g_autofree char *options = json_dumps(manifest->text, JSON_COMPACT);
        g_autofree char *reason = g_strdup_printf("its \"text\" options are %s", options);
        return fail_to_add(spec, reason, error);
    }
    return check_columns(spec, "partition column", manifest->partitions, spec->partitions, error) &&
           (spec->evolves || check_columns(spec, "column", manifest->columns, spec->schema, error));
}

/* A format may spell names its own way and lack some types, so the file is compared with an empty
 * one of ours. */
static bool check_like_layout(const PublicationSpec *spec, InputFile *input, GError **error)
{
    g_autoptr(GString) sample = g_string_new(NULL);
    BufferSink sink = buffer_sink(sample);
    g_autoptr(BatchWriter) writer =
        spec->format->open_writer(&sink.sink, spec->schema, spec->options, error);

    if (!writer || !writer->finish(writer, error))
        return false;

    g_autoptr(InputFile) empty = input_file_from_memory(input->path, sample->str, sample->len);
    g_autoptr(FileLayout) ours = spec->format->inspect(empty, spec->options, INT32_MAX, NULL);
    /* Some formats describe their columns only by their rows. */
    if (!ours || !ours->typed || ours->schema->count == 0)
        return true;

    g_autoptr(FileLayout) theirs = spec->format->inspect(input, spec->options, INT32_MAX, error);
    return theirs ? check_columns(spec, "column", theirs->schema, ours->schema, error)
                  : fail_within(error, "cannot compare with %s: ", input->path);
}

static bool check_like_file(Store *store, const PublicationSpec *spec, const char *name,
                            int64_t bytes, GError **error)
{
    g_autofree char *path = store_join(spec->target, name);
    g_autofree char *reason = g_strdup_printf("%s is not a %s file", name, spec->format->name);
    g_autoptr(InputFile) input = store_input(store, path, bytes, NULL);
    char head[4096];
    size_t size = MIN(sizeof head, (size_t)bytes);

    if (!strchr(name, '/') != !spec->partitions)
        return fail_to_add(spec, "it is partitioned differently", error);
    if (!input_file_read(input, 0, head, size, error))
        return false;

    const Format *found = format_detect(path, (Slice){head, size});
    /* Formats that take `text` options can neither be told apart for sure nor give types. */
    if (spec->options->text)
        return !found || !found->holds_lists || fail_to_add(spec, reason, error);
    return found == spec->format ? check_like_layout(spec, input, error)
                                 : fail_to_add(spec, reason, error);
}

/* With no manifest to go by, the first file that holds anything stands for all. */
static bool check_like_files(Store *store, const PublicationSpec *spec, const json_t *files,
                             GError **error)
{
    const json_t *file;
    size_t index;

    json_array_foreach (files, index, file)
        if (json_get_integer(file, "bytes", 0) > 0)
            return check_like_file(store, spec, json_get_string(file, "name", ""),
                                   json_get_integer(file, "bytes", 0), error);
    return true;
}

bool target_inspect(Store *store, const PublicationSpec *spec, TargetState *state, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const char *target = spec->target;
    FileInfo info;

    state->files = json_array();
    if (!*target)
        return fail(error, LADLE_ERROR_INVALID,
                    "the store's root cannot be a target; name a directory below it");
    state->exists = store_stat(store, target, &info, &cause);
    if (!state->exists)
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    if (!info.is_directory)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "%s exists and is a file; delete it or choose another directory", target);
    if (spec->mode == MODE_CREATE)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "%s already exists; set \"mode\" to \"replace\" or \"append\", or choose "
                    "another directory",
                    target);
    if (spec->mode == MODE_REPLACE)
        return target_check_disposable(store, target, &state->manifest, "replace", error);
    if (!manifest_read(store, target, &state->manifest, error))
        return false;
    if (state->manifest) {
        json_array_extend(state->files, (json_t *)state->manifest->files);
        return !spec->schema || target_check_like_manifest(spec, state->manifest, error);
    }
    return target_check_disposable(store, target, NULL, "add to", error) &&
           adopt_files(store, target, "", state->files, error) &&
           (!spec->schema || check_like_files(store, spec, state->files, error));
}
