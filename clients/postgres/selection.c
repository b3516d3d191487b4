#include "clients/postgres/selection.h"

#define OID_NUMERIC 1700

#include "clients/postgres/queue.h"

static void queue_layout(PgSession *pg, const PgSelection *state, json_t **layout)
{
    pg_queue_json(pg, "layout", PG_PARAMETERS(state->sql.from), layout);
}

/* Parsing takes the table's lock, and needs no right to any column. */
static void queue_parsing(PgSession *pg, const Selection *selection)
{
    PgSelection *state = selection->driver_state;
    g_autofree char *all = g_strconcat("SELECT * FROM ", state->sql.from, NULL);

    pg_queue_describe(pg, all, selection->query ? "\"query\" must be one SELECT: " : NULL,
                      &state->described);
    if (state->sql.where) {
        g_autofree char *filtered =
            g_strdup_printf("SELECT FROM %s WHERE %s", state->sql.from, state->sql.where);

        pg_queue_describe(pg, filtered, "\"where\": ", NULL);
    }
    /* The layout comes before the other locks: a partition that it lists is then locked too. */
    if (!selection->query && !state->layout)
        queue_layout(pg, state, &state->layout);
}

static void queue_columns(PgSession *pg, const Selection *selection)
{
    PgSelection *state = selection->driver_state;

    pg_queue_columns(pg, state->described, !selection->query, &state->catalogued);
}

/* A column that is not imported may be one that the role cannot read. */
static void choose_key(const Selection *selection, PgSelection *state)
{
    const GArray *key = state->sql.key;
    const char *first =
        key->len ? state->sql.all->fields[g_array_index(key, size_t, 0)].name : NULL;

    if (selection->split_by || (first && !json_get_boolean(state->layout, "by_pages", false) &&
                                schema_find(selection->columns_read, first) >= 0))
        state->key = first;
}

/* Planning locks the partitions and what views read; starting to run checks the rights. */
static void queue_locking(PgSession *pg, const Selection *selection)
{
    PgSelection *state = selection->driver_state;
    g_autoptr(GString) sql = g_string_new("SELECT ");

    for (size_t i = 0; i < selection->columns_read->count; i++) {
        g_string_append(sql, i ? ", " : "");
        pg_append_name(sql, selection->columns_read->fields[i].name);
    }
    pg_selection_append_source(sql, selection, "");
    if (selection->split_by) {
        g_string_append(sql, " ORDER BY ");
        pg_append_name(sql, state->key);
    }
    g_string_append(sql, " LIMIT 0");
    pg_queue_query(pg, sql->str, NULL, NULL);
    g_clear_pointer(&state->described, PQclear);
}

static bool choose_columns(Selection *selection, GError **error)
{
    PgSelection *state = selection->driver_state;

    state->sql.all = pg_columns_schema(state->described, state->catalogued, &state->types);
    g_clear_pointer(&state->catalogued, json_decref);
    if (!sql_selection_pick(&state->sql, selection, error))
        return false;
    selection->estimated_rows = selection->where ? -1 : json_get_integer(state->layout, "rows", -1);
    selection->bytes = json_get_integer(state->layout, "bytes", -1);
    choose_key(selection, state);
    return true;
}

static bool ask_of_each(PgSession *pg, Selection *const *selections, size_t count,
                        void (*queue)(PgSession *, const Selection *), GError **error)
{
    for (size_t i = 0; i < count; i++)
        queue(pg, selections[i]);
    return pg_queue_run(pg, error);
}

static bool look(PgSession *pg, Selection *const *selections, size_t count, json_t *layout,
                 GError **error)
{
    for (size_t i = 0; i < count; i++) {
        PgSelection *state = selections[i]->driver_state = g_new0(PgSelection, 1);

        state->layout = json_incref(layout);
        if (!sql_selection_init(&state->sql, pg->sql.dialect, selections[i], error))
            return false;
    }
    if (!ask_of_each(pg, selections, count, queue_parsing, error) ||
        !ask_of_each(pg, selections, count, queue_columns, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!choose_columns(selections[i], error))
            return false;
    return true;
}

bool pg_selection_describe(PgSession *pg, Selection *selection, json_t *layout, GError **error)
{
    return look(pg, &selection, 1, layout, error) &&
           ask_of_each(pg, &selection, 1, queue_locking, error);
}

bool pg_selection_look(PgSession *pg, Selection *selection, GError **error)
{
    return look(pg, &selection, 1, NULL, error);
}

bool pg_selections_describe(PgSession *pg, Selection *const *selections, size_t count,
                            GError **error)
{
    return look(pg, selections, count, NULL, error) &&
           ask_of_each(pg, selections, count, queue_locking, error);
}

bool pg_selections_are_unchanged(PgSession *pg, Selection *const *selections, size_t count,
                                 bool *unchanged, GError **error)
{
    g_autofree json_t **layouts = g_new0(json_t *, count);

    for (size_t i = 0; i < count; i++) {
        const PgSelection *state = selections[i]->driver_state;

        if (!selections[i]->error && json_get_boolean(state->layout, "has_children", false))
            queue_layout(pg, state, &layouts[i]);
    }

    bool answered = pg_queue_run(pg, error);
    *unchanged = true;
    for (size_t i = 0; i < count; i++) {
        const PgSelection *state = selections[i]->driver_state;
        g_autoptr(json_t) layout = layouts[i];

        *unchanged &= !layout || json_equal(json_object_get(layout, "members"),
                                            json_object_get(state->layout, "members"));
    }
    return answered;
}

void pg_selection_clear(Selection *selection)
{
    PgSelection *state = g_steal_pointer(&selection->driver_state);

    g_clear_pointer(&selection->columns_read, schema_free);
    if (!state)
        return;
    sql_selection_clear(&state->sql);
    g_free(state->types);
    json_decref(state->layout);
    PQclear(state->described);
    json_decref(state->catalogued);
    g_free(state);
}

/* Tables can be attached while we read, and their older rows would show through the parent. */
void pg_selection_append_source(GString *sql, const Selection *selection, const char *sample)
{
    const PgSelection *state = selection->driver_state;
    bool has_children = json_get_boolean(state->layout, "has_children", false);

    g_string_append_printf(sql, " FROM %s%s%s WHERE %s",
                           state->layout && !has_children ? "ONLY " : "", state->sql.from, sample,
                           state->sql.where ?: "true");
    if (has_children && json_get_boolean(state->layout, "system_columns", false))
        g_string_append_printf(sql, " AND tableoid = ANY ('%s'::pg_catalog.oid[])",
                               json_get_string(state->layout, "members", ""));
}

/* A cast to text is not always the type's own text: it trims char(n) and adds /32 to inet. concat
 * is, but turns NULL into nothing; and IS NULL is also true of a row of NULLs. */
static void append_as_text(GString *sql, const char *name, bool as_list)
{
    g_string_append_printf(sql, "CASE WHEN pg_catalog.num_nulls(%s) = 0 THEN pg_catalog.concat(%s)",
                           name, name);
    g_string_append(sql, as_list ? "::pg_catalog.text[] END" : " END");
}

/* Whether a cast, which costs the server far less than concat, gives the text that is wanted. */
static bool casts_to_its_text(const PgType *type)
{
    return type->element_oid
               ? type->element_oid == type->oid && type->wire != PG_WIRE_NONE && !type->is_enum
               : type->wire == PG_WIRE_BOOL || type->oid == OID_NUMERIC;
}

static bool travels_as_it_is(const Field *native, const PgType *type, Type wanted)
{
    bool is_text = !native->type.list && native->type.kind == TYPE_STRING;

    return type->wire != PG_WIRE_NONE && (is_text || type_equal(native->type, wanted));
}

bool pg_selection_is_binary(const Selection *selection, size_t column)
{
    const PgSelection *state = selection->driver_state;
    size_t index = state->sql.picked[column];

    return travels_as_it_is(&state->sql.all->fields[index], &state->types[index],
                            selection->columns_read->fields[column].type);
}

static PgWire append_column(GString *sql, const Field *native, const PgType *type, Type wanted)
{
    g_autoptr(GString) name = g_string_new(NULL);

    pg_append_name(name, native->name);
    if (travels_as_it_is(native, type, wanted)) {
        g_string_append(sql, name->str);
        return type->wire;
    }
    if (wanted.list && type->delimiter != ',')
        g_string_append_printf(sql, "%s::pg_catalog.text[]", name->str);
    else if (!wanted.list && casts_to_its_text(type))
        g_string_append_printf(sql, "%s::pg_catalog.text", name->str);
    else
        append_as_text(sql, name->str, wanted.list);
    return PG_WIRE_BYTES;
}

PgWire pg_selection_append_column(GString *sql, const Selection *selection, size_t column)
{
    const PgSelection *state = selection->driver_state;
    size_t index = state->sql.picked[column];

    return append_column(sql, &state->sql.all->fields[index], &state->types[index],
                         selection->columns_read->fields[column].type);
}
