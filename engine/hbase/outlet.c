#include "engine/hbase/outlet.h"

#include "clients/hbase/scanner.h"
#include "engine/files.h"
#include "engine/hbase/writer.h"
#include "engine/import/request.h"
#include "engine/sync/request.h"

static bool has_mode(const json_t *request, PublishMode mode)
{
    return json_object_get(request, "mode") && import_request_mode(request) == mode;
}

bool hbase_prepare_family(const json_t *request, const HbaseFamily *family, bool dry, bool *empty,
                          const Cancel *cancel, GError **error)
{
    g_autoptr(GError) cause = NULL;

    *empty = true;
    if (hbase_family_find(family, cancel, &cause))
        return hbase_family_is_empty(family, empty, cancel, error) &&
               (*empty || !has_mode(request, MODE_CREATE) ||
                fail(error, LADLE_ERROR_CONFLICT,
                     "%s has rows in the family \"%s\"; set \"mode\" to append or replace",
                     family->table, family->name));
    if (error_is(cause, LADLE_ERROR_NOT_FOUND) &&
        !json_get_boolean(json_object_get(request, "hbase"), "create_table", false))
        return fail(error, LADLE_ERROR_NOT_FOUND, "%s. Set \"hbase.create_table\" to make it",
                    cause->message);
    return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) &&
           (dry || hbase_family_create(family, cancel, error));
}

static bool is_primary(const HbaseOutlet *self, size_t column)
{
    const Field *field = &self->written->fields[column];
    size_t index;
    json_t *name;

    json_array_foreach (json_object_get(self->refresh, "primary_key"), index, name)
        if (g_strcmp0(json_string_value(name), field->name) == 0)
            return true;
    return field->key_position > 0;
}

static bool key_holds_primary(const HbaseOutlet *self)
{
    size_t primary = 0, held = 0;

    for (size_t i = 0; i < self->column_count; i++) {
        primary += is_primary(self, i);
        held += is_primary(self, i) && self->in_key[i];
    }
    return primary > 0 && held == primary;
}

static bool refresh_sees_deletes(const HbaseOutlet *self)
{
    return self->refresh && sync_request_method(self->refresh, NULL)->sees_deletes;
}

/* A run that reads the whole table meets every row with a key, as do the methods that see deletes.
 * Any other must ask HBase whose the key is. */
static void choose_owner_columns(HbaseOutlet *self)
{
    bool is_partial =
        json_object_get(self->request, "source") || json_object_get(self->request, "where");

    for (size_t i = 0; is_partial && !refresh_sees_deletes(self) && i < self->column_count; i++) {
        if (self->in_key[i] || !is_primary(self, i))
            continue;
        self->names_owner = self->names_owner ?: g_new0(bool, self->column_count);
        self->names_owner[i] = true;
    }
}

/* Files may repeat their source's key, and another type may make two values one. */
static bool keys_are_unique(const HbaseOutlet *self)
{
    return key_holds_primary(self) && !self->keys_can_blur &&
           !json_object_get(self->request, "source") &&
           !json_object_get(self->request, "allow_loss");
}

/* A replace undoes what refreshes have delivered, and rows in an emptied family hide that it is
 * gone, so the next refresh must not go on from there. */
static bool forget_position(const HbaseOutlet *self, const Cancel *cancel, GError **error)
{
    g_autofree char *directory = hbase_position_directory(self->request, self->family);
    g_autoptr(GError) cause = NULL;

    return files_remove(self->store, directory, cancel, &cause) ||
           error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

static bool plan(Outlet *outlet, const Schema *written, bool dry, const Cancel *cancel,
                 GError **error)
{
    HbaseOutlet *self = (HbaseOutlet *)outlet;
    size_t strings = 0;

    self->written = written;
    self->column_count = written->count - (self->refresh ? 2 : 0);
    if (!(self->key = hbase_request_key(self->request, written, error)))
        return false;
    self->in_key = g_new0(bool, self->column_count);
    for (guint i = 0; i < self->key->len; i++) {
        size_t column = g_array_index(self->key, size_t, i);

        self->in_key[column] = true;
        strings += written->fields[column].type.kind == TYPE_STRING;
    }
    self->keys_can_blur = strings > 1;
    choose_owner_columns(self);
    if (refresh_sees_deletes(self))
        self->mark = g_strconcat(self->family->name, ":" OWN_ROW_QUALIFIER, NULL);

    for (size_t i = 0; i < self->column_count; i++) {
        char *name = g_strconcat(self->family->name, ":", written->fields[i].name, NULL);

        g_ptr_array_add(self->cell_names, name);
        if (g_strcmp0(name, self->mark) == 0)
            return fail(error, LADLE_ERROR_INVALID,
                        "this refresh needs the name " OWN_ROW_QUALIFIER " for a cell of its own; "
                        "leave that column out with \"columns\", and set \"mode\" to replace");
        hbase_index_add(self->columns, hbase_bytes(slice_of(name)), GSIZE_TO_POINTER(i + 1));
    }
    if (!hbase_prepare_family(self->request, self->family, dry, &self->was_empty, cancel, error))
        return false;
    self->replaces = !self->was_empty && (has_mode(self->request, MODE_REPLACE) ||
                                          json_object_get(self->refresh, REPLACES_ELSEWHERE));
    if (self->replaces || !keys_are_unique(self))
        self->keys = key_set_new(KEY_SET_MEMORY_KEYS);
    return dry || self->refresh || !(self->replaces || self->was_empty) ||
           forget_position(self, cancel, error);
}

static bool delete_unwritten(const HbaseOutlet *self, const Batch *keys, const Cancel *cancel,
                             GError **error)
{
    g_autofree bool *written = g_new0(bool, keys->rows + 1);

    if (key_set_find(self->keys, keys, written, error) < 0)
        return false;
    for (size_t row = 0; row < keys->rows; row++)
        if (!written[row] &&
            !hbase_delete(self->family, column_bytes(keys->columns, row), NULL, cancel, error))
            return false;
    return true;
}

gssize hbase_outlet_column(const HbaseOutlet *outlet, const Hbase__Cell *cell)
{
    return (gssize)GPOINTER_TO_SIZE(hbase_index_find(outlet->columns, cell->column)) - 1;
}

static bool is_mark(const HbaseOutlet *self, const Hbase__Cell *cell)
{
    return self->mark && slice_equal(hbase_slice(cell->column), slice_of(self->mark));
}

static bool is_marked(const HbaseOutlet *self, const Hbase__Row *row)
{
    for (size_t i = 0; i < row->n_cells; i++)
        if (is_mark(self, row->cells[i]))
            return true;
    return false;
}

static bool delete_other_columns(const HbaseOutlet *self, const Hbase__Row *row,
                                 const Cancel *cancel, GError **error)
{
    for (size_t i = 0; i < row->n_cells; i++)
        if (hbase_outlet_column(self, row->cells[i]) < 0 && !is_mark(self, row->cells[i]) &&
            !hbase_delete(self->family, hbase_slice(row->key), row->cells[i], cancel, error))
            return false;
    return true;
}

/* Last, so that readers never miss a row that stays. */
static bool sweep(const HbaseOutlet *self, const Cancel *cancel, GError **error)
{
    g_autoptr(HbaseScanner) scanner = hbase_scan_range(self->family, "", "", false, cancel);
    g_autoptr(Batch) keys = batch_new(self->key_schema);
    const Hbase__Row *row;

    do {
        if (!hbase_scanner_next(scanner, &row, error) ||
            (row && self->replaces && !delete_other_columns(self, row, cancel, error)))
            return false;
        if (row && (self->replaces || is_marked(self, row))) {
            column_append_bytes(keys->columns, row->key.data, row->key.len);
            keys->rows++;
        }
        if (row && batch_has_room(keys, keys->columns->bytes->len))
            continue;
        if (!delete_unwritten(self, keys, cancel, error))
            return false;
        batch_clear(keys);
    } while (row);
    return true;
}

static bool finish(Outlet *outlet, const Cancel *cancel, GError **error)
{
    HbaseOutlet *self = (HbaseOutlet *)outlet;
    size_t repeats = 0;

    if (self->keys && !key_set_seal(self->keys, &repeats, error))
        return false;
    if (repeats > 0)
        return fail(
            error, LADLE_ERROR_DATA,
            "the row key is not unique: %zu of the rows have another's, and HBase now "
            "holds only one of each. Name columns that are unique in \"hbase.row_key\", and "
            "run it again with \"mode\":\"replace\"",
            repeats);
    /* Changes are the whole table only if they start with a truncation. */
    return !(self->refresh ? self->reloads : self->replaces) || sweep(self, cancel, error);
}

static void outlet_free(Outlet *outlet)
{
    HbaseOutlet *self = (HbaseOutlet *)outlet;

    g_free(outlet->name);
    json_decref(self->request);
    if (!self->refresh)
        hbase_family_close(self->family);
    json_decref(self->refresh);
    g_free(self->in_key);
    g_free(self->names_owner);
    g_free(self->mark);
    g_clear_pointer(&self->key, g_array_unref);
    g_hash_table_unref(self->columns);
    g_ptr_array_unref(self->cell_names);
    key_set_free(self->keys);
    schema_free(self->key_schema);
    g_free(self);
}

char *hbase_outlet_name(const HbaseFamily *family)
{
    return g_strdup_printf("hbase:%s/%s", family->table, family->name);
}

Outlet *hbase_outlet_new(const json_t *request, HbaseFamily *family, Store *store,
                         const json_t *refresh)
{
    HbaseOutlet *self = g_new(HbaseOutlet, 1);

    *self = (HbaseOutlet){
        .base = {hbase_outlet_name(family), plan, hbase_writer_new, finish, outlet_free},
        .request = json_deep_copy(request),
        .family = family,
        .store = store,
        .refresh = json_deep_copy(refresh),
        .cell_names = g_ptr_array_new_with_free_func(g_free),
        .columns = hbase_index_new(NULL),
        .key_schema = schema_new(NULL),
    };
    schema_add(self->key_schema, "row key", (Type){.kind = TYPE_BINARY})->key_position = 1;
    return &self->base;
}
