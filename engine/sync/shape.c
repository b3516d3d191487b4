/* The key of a refresh, and the columns of its changes. */
#include "engine/sync/request.h"
#include "engine/sync/state.h"

static const char *const keeping_names[] = {"current", "changes", "rows"};

static bool choose_key(Sync *sync, GError **error)
{
    const Schema *columns = sync->table->columns;
    const json_t *merge = json_object_get(sync->context.options, "merge");
    g_autoptr(GArray) primary = sync_request_key(NULL, columns, NULL, NULL);
    GArray *key = sync->key = sync_request_key(json_object_get(sync->context.options, "key"),
                                               columns, "incremental.key", error);

    if (!key)
        return false;
    sync->key_is_primary =
        key->len == primary->len &&
        (!key->len || !memcmp(key->data, primary->data, key->len * sizeof(size_t)));
    sync->context.key = (size_t *)key->data;
    sync->context.key_count = key->len;
    sync->keeping = json_is_false(merge) || json_is_string(merge) ? KEEP_CHANGES
                    : key->len                                    ? KEEP_CURRENT
                                                                  : KEEP_ROWS;
    if (key->len > 0 || !(sync->method->needs_key || (merge && !json_is_false(merge)) ||
                          (!merge && sync->method->plain_kind != CHANGE_INSERT)))
        return true;
    return fail(error, LADLE_ERROR_INVALID,
                "it has no primary key to match changed rows by; name columns that are unique in "
                "\"incremental.key\"%s",
                sync->method->needs_key ? "" : ", or set \"incremental.merge\" to false");
}

static bool marks_missing(const Sync *sync)
{
    return sync->method->may_lack_values &&
           json_is_false(json_object_get(sync->context.options, "merge"));
}

static void add_change_columns(const Sync *sync, Schema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        schema->fields[i].not_null = false;
    if (marks_missing(sync))
        schema_add(schema, "_missing", (Type){.kind = TYPE_STRING});
    schema_add(schema, "_op", (Type){.kind = TYPE_STRING});
    schema_add(schema, "_position", (Type){.kind = TYPE_INT64});
}

static void share_types(const Schema *columns, const GPtrArray *selections)
{
    for (guint i = 0; selections && i < selections->len; i++) {
        Schema *other = ((Selection *)selections->pdata[i])->columns_read;

        for (size_t j = 0; j < other->count; j++) {
            gssize same = schema_find(columns, other->fields[j].name);
            if (same >= 0 && g_str_equal(columns->fields[same].name, other->fields[j].name))
                other->fields[j].type = columns->fields[same].type;
        }
    }
}

bool sync_shape(Sync *sync, GError **error)
{
    Schema *written = sync->table->written;
    json_t *names = json_array();

    share_types(sync->table->columns, sync->feed->selections);
    sync->context.changes = sync->changes = schema_copy(sync->table->columns);

    bool chosen = choose_key(sync, error);
    add_change_columns(sync, sync->changes);
    g_autoptr(json_t) terms =
        json_pack("{s:o, s:s}", "key", names, "keeps", keeping_names[sync->keeping]);
    if (!chosen)
        return false;
    /* Files then record the range of this key; in an audit trail, no key is unique. */
    for (size_t i = 0; i < written->count; i++)
        written->fields[i].key_position = 0;
    for (size_t i = 0; i < sync->context.key_count; i++) {
        Field *field = &written->fields[sync->context.key[i]];

        field->key_position = sync->keeping == KEEP_CURRENT ? (int)i + 1 : 0;
        json_array_append_new(names, json_string(field->name));
    }
    sync->context.key_schema = sync->key_schema =
        key_schema_new(written, sync->context.key, sync->context.key_count);
    if (sync->keeping == KEEP_CHANGES) {
        if (schema_find(written, "_op") >= 0 || schema_find(written, "_position") >= 0 ||
            (marks_missing(sync) && schema_find(written, "_missing") >= 0))
            return fail(error, LADLE_ERROR_INVALID,
                        "an audit trail needs the names _op%s and _position; leave that column out "
                        "with \"columns\", or rename it in a query",
                        marks_missing(sync) ? ", _missing" : "");
        add_change_columns(sync, written);
    }
    return sync_record_terms(sync, g_steal_pointer(&terms), error);
}
