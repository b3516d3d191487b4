#include "clients/mysql/binlog_rows.h"

#include "clients/mysql/binlog_follower.h"
#include "wire/compression.h"

#define TABLE_ID_BYTES 6
#define MAX_COLUMNS 8192
#define ENDS_STATEMENT 1
#define HAS_PARTIAL_JSON 1

typedef struct {
    const BinlogParent *parent;
    LogTable *child;
} Cascade;

/* A table that is followed, or the parent of one. */
typedef struct {
    char *schema, *name;
    GPtrArray *followers;
    GArray *cascades;
    GString *map; /* the last one, from which the rest is */
    GArray *shapes;
    size_t json_count;
} Target;

typedef struct {
    uint64_t id;
    Target *target; /* NULL for any other table */
} Mapping;

/* The values of a row. */
typedef struct {
    const uint8_t *present;
    size_t present_count;
    Slice *cells;
} Image;

struct BinlogRows {
    bool folds_names;
    GPtrArray *followers;
    GHashTable *targets; /* by key_of */
    GArray *mappings;    /* of the statement */
    GArray *cells;
    GString *scratch, *inflated;
    Codec *zlib;
};

static void target_free(void *item)
{
    Target *target = item;

    g_ptr_array_unref(target->followers);
    g_array_unref(target->cascades);
    g_array_unref(target->shapes);
    g_string_free(target->map, TRUE);
    g_free(target->schema);
    g_free(target->name);
    g_free(target);
}

BinlogRows *binlog_rows_new(bool folds_names)
{
    BinlogRows rows = {folds_names,
                       g_ptr_array_new_with_free_func((GDestroyNotify)binlog_follower_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, target_free),
                       g_array_new(FALSE, FALSE, sizeof(Mapping)),
                       g_array_new(FALSE, FALSE, sizeof(Slice)),
                       g_string_new(NULL),
                       g_string_new(NULL),
                       codec_new(CODEC_ZLIB)};

    return g_memdup2(&rows, sizeof rows);
}

void binlog_rows_free(BinlogRows *rows)
{
    g_ptr_array_unref(rows->followers);
    g_hash_table_unref(rows->targets);
    g_array_unref(rows->mappings);
    g_array_unref(rows->cells);
    g_string_free(rows->scratch, TRUE);
    g_string_free(rows->inflated, TRUE);
    codec_free(rows->zlib);
    g_free(rows);
}

/* Until the scratch is next used. The byte between the names is in neither. */
static const char *key_of(BinlogRows *rows, Slice schema, Slice name)
{
    GString *key = g_string_truncate(rows->scratch, 0);

    g_string_append_c(g_string_append_len(key, schema.data, (gssize)schema.size), '\1');
    g_string_append_len(key, name.data, (gssize)name.size);
    if (rows->folds_names && g_utf8_validate(key->str, -1, NULL)) {
        g_autofree char *folded = g_utf8_strdown(key->str, -1);

        g_string_assign(key, folded);
    }
    return key->str;
}

static Target *target_for(BinlogRows *rows, const char *schema, const char *name)
{
    const char *key = key_of(rows, slice_of(schema), slice_of(name));
    Target *target = g_hash_table_lookup(rows->targets, key);

    if (!target) {
        target = g_new(Target, 1);
        *target =
            (Target){g_strdup(schema),   g_strdup(name),
                     g_ptr_array_new(),  g_array_new(FALSE, FALSE, sizeof(Cascade)),
                     g_string_new(NULL), .shapes = g_array_new(FALSE, FALSE, sizeof(CellShape))};
        g_hash_table_insert(rows->targets, g_strdup(key), target);
    }
    return target;
}

void binlog_rows_follow(BinlogRows *rows, const BinlogTable *table)
{
    const Selection *selection = table->table->selection;
    Follower *follower = binlog_follower_new(table);

    g_ptr_array_add(rows->followers, follower);
    g_ptr_array_add(target_for(rows, selection->schema, selection->table)->followers, follower);
    for (guint i = 0; i < table->parents->len; i++) {
        Cascade cascade = {table->parents->pdata[i], table->table};

        g_array_append_val(target_for(rows, cascade.parent->schema, cascade.parent->name)->cascades,
                           cascade);
    }
}

static void reload(LogTable *table, const char *reason)
{
    table->reload = table->reload ?: g_strdup(reason);
}

static void reload_child(const Cascade *cascade, const char *what)
{
    if (!cascade->child->reload)
        cascade->child->reload =
            g_strdup_printf("%s.%s %s, and the log does not show what foreign keys then did",
                            cascade->parent->schema, cascade->parent->name, what);
}

bool binlog_rows_flush(BinlogRows *rows, GError **error)
{
    for (guint i = 0; i < rows->followers->len; i++)
        if (!binlog_follower_flush(rows->followers->pdata[i], error))
            return false;
    return true;
}

static bool read_shapes(Target *target, Cursor *map, GError **error)
{
    Slice types = cursor_take(map, binlog_take_packed(map));
    Cursor metadata = cursor_over(cursor_take(map, binlog_take_packed(map)));

    if (map->failed || types.size == 0 || types.size > MAX_COLUMNS)
        return binlog_fail_damaged(error);
    g_array_set_size(target->shapes, (guint)types.size);
    target->json_count = 0;
    for (size_t i = 0; i < types.size; i++) {
        uint8_t type = (uint8_t)types.data[i];

        if (!cell_shape_read(&g_array_index(target->shapes, CellShape, i), type, &metadata))
            return fail(error, LADLE_ERROR_DATA,
                        "column %zu of %s.%s has the type %u in a form that Ladle does not know",
                        i + 1, target->schema, target->name, type);
        target->json_count += type == MYSQL_TYPE_JSON;
    }
    return (!metadata.failed && cursor_left(&metadata) == 0) || binlog_fail_damaged(error);
}

static void check_shapes(const Target *target, const Follower *follower)
{
    for (size_t i = 0; i < follower->table->selection->columns_read->count; i++) {
        const BinlogColumn *column = &follower->columns[i];

        if (column->ordinal >= target->shapes->len ||
            !cell_shape_fits(&g_array_index(target->shapes, CellShape, column->ordinal), column))
            reload(follower->table, "the log has rows of it with other columns");
    }
}

static Slice take_name(Cursor *cursor)
{
    Slice name = cursor_take(cursor, cursor_byte(cursor));

    cursor_byte(cursor);
    return name;
}

static Mapping *find_mapping(const BinlogRows *rows, uint64_t id)
{
    for (guint i = 0; i < rows->mappings->len; i++)
        if (g_array_index(rows->mappings, Mapping, i).id == id)
            return &g_array_index(rows->mappings, Mapping, i);
    return NULL;
}

bool binlog_rows_map(BinlogRows *rows, Slice body, bool applies, bool *matters, GError **error)
{
    Cursor map = cursor_over(body);
    uint64_t id = binlog_take_number(&map, TABLE_ID_BYTES);

    cursor_take(&map, 2);

    Slice schema = take_name(&map);
    Slice name = take_name(&map);
    if (map.failed)
        return binlog_fail_damaged(error);

    Target *target = g_hash_table_lookup(rows->targets, key_of(rows, schema, name));
    Mapping *known = find_mapping(rows, id);
    if (known)
        known->target = target;
    else
        g_array_append_vals(rows->mappings, &(Mapping){id, target}, 1);
    *matters = target != NULL;

    Slice columns = {map.at, cursor_left(&map)};
    if (!target || !applies ||
        (columns.size > 0 && slice_equal(columns, (Slice){target->map->str, target->map->len})))
        return true;
    g_string_append_len(g_string_truncate(target->map, 0), columns.data, (gssize)columns.size);
    if (!read_shapes(target, &map, error))
        return false;
    for (guint i = 0; i < target->followers->len; i++)
        check_shapes(target, target->followers->pdata[i]);
    return true;
}

static inline bool bit_at(const uint8_t *bits, size_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

static Image take_image_header(Cursor *cursor, size_t width, Slice *cells)
{
    Image image = {(const uint8_t *)cursor_take(cursor, (width + 7) / 8).data, 0, cells};

    for (size_t i = 0; !cursor->failed && i < width; i++)
        image.present_count += bit_at(image.present, i);
    return image;
}

static inline void take_row(Cursor *cursor, const Target *target, const Image *image)
{
    const CellShape *shapes = (const CellShape *)(void *)target->shapes->data;
    const uint8_t *nulls =
        (const uint8_t *)cursor_take(cursor, (image->present_count + 7) / 8).data;
    size_t width = cursor->failed ? 0 : target->shapes->len;

    for (size_t i = 0, seen = 0; i < width; i++) {
        if (!bit_at(image->present, i))
            image->cells[i] = (Slice){NULL, ABSENT};
        else if (bit_at(nulls, seen++))
            image->cells[i] = (Slice){NULL, 0};
        else
            image->cells[i] =
                cursor_take(cursor, shapes[i].prefix ? binlog_take_number(cursor, shapes[i].prefix)
                                                     : shapes[i].size);
    }
}

static void check_cascade(const Target *target, const Cascade *cascade, RowsAction action,
                          const Slice *before, const Slice *after)
{
    const GArray *ordinals = cascade->parent->by_updates;

    if (action == ROWS_DELETE && cascade->parent->by_deletes)
        reload_child(cascade, "lost rows");
    for (guint i = 0; action == ROWS_UPDATE && i < ordinals->len; i++) {
        size_t ordinal = g_array_index(ordinals, size_t, i);

        if (ordinal >= target->shapes->len || cell_has_changed(before, after, ordinal))
            reload_child(cascade, "had a key changed");
    }
}

bool binlog_rows_inflate(BinlogRows *rows, Cursor *cursor, GError **error)
{
    uint8_t header = cursor_byte(cursor);

    /* The low bits count the bytes of the plain size; those above name zlib. */
    cursor_take(cursor, header & 7);
    if (cursor->failed || (header & 0xf0) != 0x80)
        return binlog_fail_damaged(error);
    if (!codec_decompress(rows->zlib, cursor_take(cursor, cursor_left(cursor)), BINLOG_MAX_EVENT,
                          g_string_truncate(rows->inflated, 0), error))
        return false;
    *cursor = cursor_over((Slice){rows->inflated->str, rows->inflated->len});
    return true;
}

static bool take_rows(BinlogRows *rows, const Target *target, RowsForm form, Cursor *cursor,
                      GError **error)
{
    size_t width = target->shapes->len;

    if (binlog_take_packed(cursor) != width || width == 0)
        return binlog_fail_damaged(error);

    Slice *cells = (Slice *)(void *)g_array_set_size(rows->cells, 2 * (guint)width)->data;
    Image first = take_image_header(cursor, width, cells);
    Image second =
        form.action == ROWS_UPDATE ? take_image_header(cursor, width, cells + width) : first;
    if (form.compressed && !binlog_rows_inflate(rows, cursor, error))
        return false;
    do {
        const char *start = cursor->at;

        take_row(cursor, target, &first);
        /* A change within a JSON value has its length first, as a whole value does. */
        if (form.partial && binlog_take_packed(cursor) & HAS_PARTIAL_JSON)
            cursor_take(cursor, (target->json_count + 7) / 8);
        if (form.action == ROWS_UPDATE)
            take_row(cursor, target, &second);
        if (cursor->failed || (cursor->at == start && cursor_left(cursor) > 0))
            return binlog_fail_damaged(error);
        for (guint i = 0; i < target->cascades->len; i++)
            check_cascade(target, &g_array_index(target->cascades, Cascade, i), form.action,
                          first.cells, second.cells);
        for (guint i = 0; i < target->followers->len; i++) {
            Follower *follower = target->followers->pdata[i];

            if (!follower->table->reload &&
                !binlog_follower_take(follower, (const CellShape *)(void *)target->shapes->data,
                                      form.action, first.cells, second.cells, error))
                return false;
        }
    } while (cursor_left(cursor) > 0);
    return true;
}

bool binlog_rows_change(BinlogRows *rows, RowsForm form, Slice body, bool applies, bool *matters,
                        GError **error)
{
    Cursor cursor = cursor_over(body);
    const Mapping *mapping = find_mapping(rows, binlog_take_number(&cursor, TABLE_ID_BYTES));
    const Target *target = mapping ? mapping->target : NULL;
    uint64_t flags = binlog_take_number(&cursor, 2);

    if (form.has_extra)
        cursor_take(&cursor, binlog_take_number(&cursor, 2) - 2);
    if (cursor.failed)
        return binlog_fail_damaged(error);
    /* One with no columns only ends a statement. */
    if (!mapping && cursor_byte(&cursor) != 0)
        return fail(error, LADLE_ERROR_DATA, "it has rows of a table that the log has not named");
    if (flags & ENDS_STATEMENT)
        g_array_set_size(rows->mappings, 0);
    *matters = target != NULL;
    return !target || !applies || take_rows(rows, target, form, &cursor, error);
}

void binlog_rows_begin_transaction(BinlogRows *rows)
{
    g_array_set_size(rows->mappings, 0);
    for (guint i = 0; i < rows->followers->len; i++)
        ((Follower *)rows->followers->pdata[i])->touched = false;
}

void binlog_rows_roll_back(BinlogRows *rows)
{
    for (guint i = 0; i < rows->followers->len; i++) {
        const Follower *follower = rows->followers->pdata[i];

        if (follower->touched)
            reload(follower->table, "the log has changes of it that were rolled back");
    }
}

void binlog_rows_reload_all(BinlogRows *rows, const char *reason)
{
    for (guint i = 0; i < rows->followers->len; i++)
        reload(((Follower *)rows->followers->pdata[i])->table, reason);
}

bool binlog_rows_redefine(BinlogRows *rows, const char *schema, const char *name, bool truncates,
                          GError **error)
{
    const Target *target =
        g_hash_table_lookup(rows->targets, key_of(rows, slice_of(schema), slice_of(name)));

    for (guint i = 0; target && i < target->cascades->len; i++)
        reload_child(&g_array_index(target->cascades, Cascade, i), "was altered");
    for (guint i = 0; target && i < target->followers->len; i++) {
        Follower *follower = target->followers->pdata[i];

        if (!truncates)
            reload(follower->table, "a statement altered or replaced it");
        if (!follower->table->reload && !binlog_follower_truncate(follower, error))
            return false;
    }
    return true;
}
