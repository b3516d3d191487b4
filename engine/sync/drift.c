/* How a table's columns have changed since the last refresh, and whether the files can follow. */
#include "core/database_changes.h"
#include "engine/dataset/dataset.h"
#include "engine/sync/state.h"

/* Whether every value of the one type is the same value in the other. */
static bool widens(Type from, Type to)
{
    Field field = {"", .type = from}, other = {"", .type = to};
    g_autoptr(Schema) common = schema_copy(&(Schema){.count = 1, .fields = &field});
    bool is_number =
        from.kind == TYPE_DECIMAL || (from.kind >= TYPE_INT8 && from.kind <= TYPE_INT64);

    g_free(dataset_merge_columns(common, &(Schema){.count = 1, .fields = &other}));
    return type_equal(common->fields[0].type, to) && from.list == to.list &&
           to.kind != TYPE_BINARY && (to.kind != TYPE_STRING || is_number || from.kind == to.kind);
}

/* Of a column whose type in the files is as it was, or that is in the directories' names. */
static bool check_altered(Sync *sync, GError **error)
{
    const json_t *before = json_object_get(sync_saved_record(sync), "history");
    const json_t *now = json_object_get(sync->record, "history");
    const Schema *written = sync->table->written, *stored = sync->manifest->columns;
    bool keyed = sync->context.key_count > 0;

    for (size_t i = 0; before && now && i < written->count; i++) {
        const Field *field = &written->fields[i];
        gssize old = schema_find(stored, field->name);

        if ((old >= 0 && !type_equal(stored->fields[old].type, field->type)) ||
            !sync->context.database->driver->changes->altered(before, now, field->name, keyed))
            continue;
        if (!keyed)
            return fail(error, LADLE_ERROR_CONFLICT,
                        "column \"%s\" was altered, and without a key its new values cannot be "
                        "matched to the rows in %s; " RELOAD_ADVICE,
                        field->name, sync->table->target);
        sync->drifted = true;
    }
    return true;
}

static bool check_drift(Sync *sync, GError **error)
{
    const Schema *before = sync->manifest->columns, *now = sync_stored(sync);
    const char *target = sync->table->target;

    sync->drifted = before->count != now->count;
    for (size_t i = 0; i < before->count; i++) {
        const Field *old = &before->fields[i];
        gssize index = schema_find(now, old->name);

        if (index < 0 || !g_str_equal(now->fields[index].name, old->name))
            return fail(
                error, LADLE_ERROR_CONFLICT,
                "%s has the column \"%s\", which was dropped, renamed or left out; " RELOAD_ADVICE,
                target, old->name);

        Type type = now->fields[index].type;
        if (!type_equal(old->type, type) && !widens(old->type, type))
            return fail(
                error, LADLE_ERROR_CONFLICT,
                "column \"%s\" is %s in %s, and has become %s, which is not wider; " RELOAD_ADVICE,
                old->name, type_name(old->type).text, target, type_name(type).text);
        sync->drifted |= (size_t)index != i || !type_equal(old->type, type);
    }
    if (sync->keeping == KEEP_ROWS && now->count > before->count)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "it has gained a column, and without a key its values cannot be matched to "
                    "the rows in %s; " RELOAD_ADVICE,
                    target);
    if (!check_altered(sync, error))
        return false;
    /* ALTER TABLE gives rows new values that no method sees. */
    bool is_trail = json_is_false(json_object_get(sync->context.options, "merge"));
    bool only_arrive =
        sync->keeping == KEEP_ROWS || (is_trail && sync->method->plain_kind == CHANGE_INSERT);
    if (sync->drifted && !only_arrive) {
        sync->context.reread = true;
        sync->context.position = NULL;
    }
    return true;
}

bool sync_prepare(Sync *sync, PublicationSpec *spec, GError **error)
{
    spec->evolves = sync->manifest;
    spec->found = sync->manifest;
    if (spec->mode == MODE_APPEND && !sync->exists)
        spec->mode = MODE_CREATE;
    return sync->context.planned = !sync->manifest || check_drift(sync, error);
}
