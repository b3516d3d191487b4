#include "engine/import/table_list.h"

#include "engine/import/request.h"

/* For more names than this, one list of all tables is quicker than a look-up for each. */
#define MAX_LOOKUPS 16

typedef struct {
    Session *session;
    const CatalogOps *catalog;
    char *default_schema;
    GPtrArray *tables;
    GHashTable *named; /* the labels of the tables that the request names one by one */
    json_t *spelled;   /* see list_spellings; or NULL */
} Listing;

static bool is_glob(const char *name)
{
    return name && strpbrk(name, "*?");
}

static char *qualified_name(const json_t *table, const char *name_key)
{
    return g_strconcat(json_get_string(table, "schema", ""), ".",
                       json_get_string(table, name_key, ""), NULL);
}

static bool glob_matches(const char *glob, const char *name, bool any_case)
{
    g_autofree char *pattern = any_case ? g_utf8_casefold(glob, -1) : g_strdup(glob);
    g_autofree char *subject = any_case ? g_utf8_casefold(name, -1) : g_strdup(name);

    return g_pattern_match_simple(pattern, subject);
}

static json_t *source_of(const Listing *listing, const json_t *request, const json_t *entry)
{
    return json_pack(
        "{s:s, s:O*, s:O*, s:O*, s:O*, s:O*}", "connection",
        listing->session->database->settings.name, "database", json_object_get(request, "database"),
        "schema", json_object_get(entry, "schema"), "table", json_object_get(entry, "name"),
        "query", json_object_get(request, "query"), "where", json_object_get(request, "where"));
}

/* A table that is named with another schema than the run's keeps that in its name, so that its
 * directory does not depend on which other tables are imported. */
static ImportTable *add_table(Listing *listing, json_t *request, const json_t *entry,
                              bool qualified, GError **error)
{
    g_autofree char *label = entry ? qualified_name(entry, "name") : g_strdup("the query");
    bool foreign = qualified && !json_object_get(request, "schema") &&
                   !g_str_equal(json_get_string(entry, "schema", ""), listing->default_schema);
    ImportTable *table = import_table_new(json_copy(request),
                                          foreign ? label : json_get_string(entry, "name", "query"),
                                          label, source_of(listing, request, entry), error);

    if (table)
        g_ptr_array_add(listing->tables, table);
    return table;
}

/* From each exact spelling to its table: [SCHEMA][NAME], where the schema "" has those that need
 * none. A spelling that two tables share leads to null. */
static json_t *list_spellings(const Listing *listing, GError **error)
{
    g_autoptr(json_t) entries = listing->catalog->list_tables(listing->session, NULL, error);
    json_t *spelled = entries ? json_pack("{s:{}}", "") : NULL;
    json_t *alone = json_object_get(spelled, "");
    size_t index;
    json_t *entry;

    json_array_foreach (entries, index, entry) {
        const char *schema = json_get_string(entry, "schema", "");
        const char *name = json_get_string(entry, "name", "");
        g_autofree char *label = qualified_name(entry, "name");

        if (json_get_boolean(entry, "visible", false))
            json_object_set(alone, name, json_object_get(alone, name) ? json_null() : entry);
        if (!*schema)
            continue;
        json_object_set(alone, label, json_object_get(alone, label) ? json_null() : entry);
        if (!json_object_get(spelled, schema))
            json_object_set_new(spelled, schema, json_object());
        json_object_set(json_object_get(spelled, schema), name, entry);
    }
    return spelled;
}

static json_t *find_table(const Listing *listing, const char *schema, const char *name,
                          GError **error)
{
    json_t *entry = json_object_get(json_object_get(listing->spelled, schema ?: ""), name);

    return json_is_object(entry)
               ? json_incref(entry)
               : listing->catalog->find_table(listing->session, schema, name, error);
}

static ImportTable *add_named(Listing *listing, json_t *request, GError **error)
{
    const char *name = json_get_string(request, "table", NULL);

    if (!name)
        return add_table(listing, request, NULL, false, error);

    g_autoptr(json_t) entry =
        find_table(listing, json_get_string(request, "schema", NULL), name, error);
    if (!entry)
        return NULL;
    g_hash_table_add(listing->named, qualified_name(entry, "name"));
    return add_table(listing, request, entry, strchr(name, '.'), error);
}

/* Letter case counts unless nothing matches that way. */
static bool add_matches(Listing *listing, json_t *request, GError **error)
{
    const char *glob = json_get_string(request, "table", "");
    const char *schema = json_get_string(request, "schema", NULL);
    bool qualified = strchr(glob, '.') && !schema;
    g_autoptr(json_t) entries = listing->catalog->list_tables(
        listing->session, qualified ? NULL : schema ?: listing->default_schema, error);
    size_t matched = 0;
    size_t index;
    json_t *entry;

    if (!entries)
        return false;
    for (int any_case = 0; any_case < 2 && !matched; any_case++) {
        json_array_foreach (entries, index, entry) {
            g_autofree char *label = qualified_name(entry, "name");
            const char *name = qualified ? label : json_get_string(entry, "name", "");

            if (!json_get_boolean(entry, "base", false) || !glob_matches(glob, name, any_case))
                continue;
            matched++;
            if (g_hash_table_contains(listing->named, label))
                continue;

            ImportTable *table = add_table(listing, request, entry, qualified, error);
            if (!table)
                return false;
            table->shares_options = true;
        }
    }
    return matched ||
           fail(error, LADLE_ERROR_NOT_FOUND, "\"%s\" matches no table in %s%s", glob,
                qualified ? "any schema" : "schema ",
                qualified ? "" : schema ?: listing->default_schema);
}

/* Names come first, so that a glob leaves out the tables that have options of their own. */
static bool add_entries(Listing *listing, const json_t *request, GError **error)
{
    const json_t *entries = json_object_get(request, "tables");
    size_t index;
    json_t *entry;
    g_autoptr(json_t) spelled = NULL;

    if (json_array_size(entries) > MAX_LOOKUPS &&
        !(listing->spelled = spelled = list_spellings(listing, error)))
        return false;
    for (int globs = 0; globs < 2; globs++) {
        json_array_foreach (entries, index, entry) {
            g_autoptr(json_t) own = import_request_for_entry(request, entry);
            ImportTable *table = NULL;

            if (is_glob(json_get_string(own, "table", NULL)) != globs)
                continue;
            if (globs ? !add_matches(listing, own, error)
                      : !(table = add_named(listing, own, error)))
                return false;
            if (table)
                table->shares_options = json_array_size(entries) > 1;
        }
    }
    return true;
}

static void exclude(GPtrArray *tables, const char *glob, json_t *warnings)
{
    guint before = tables->len;

    for (int any_case = 0; any_case < 2 && tables->len == before; any_case++) {
        for (guint i = tables->len; i-- > 0;) {
            const ImportTable *table = tables->pdata[i];
            const char *name = json_get_string(table->source, "table", NULL);

            if (name && (glob_matches(glob, name, any_case) ||
                         (strchr(glob, '.') && glob_matches(glob, table->label, any_case))))
                g_ptr_array_remove_index(tables, i);
        }
    }
    if (tables->len == before)
        json_array_append_new(
            warnings, json_sprintf("\"%s\" in exclude_tables matches none of the tables", glob));
}

/* Drops a table that comes twice with the same options. */
static bool separate_targets(GPtrArray *tables, GError **error)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < tables->len; i++) {
        ImportTable *table = tables->pdata[i];
        const ImportTable *owner = g_hash_table_lookup(owners, table->target);

        if (!owner) {
            g_hash_table_insert(owners, table->target, table);
            continue;
        }
        json_object_set(table->request, "table", json_object_get(owner->request, "table"));
        if (!json_equal(owner->source, table->source) ||
            !json_equal(owner->request, table->request))
            return fail(error, LADLE_ERROR_INVALID,
                        "%s and %s would share the directory \"%s\"; use \"warehouse_dir\", or "
                        "give each a \"target_dir\" of its own",
                        owner->label, table->label, table->target);
        g_ptr_array_remove_index(tables, i--);
    }
    for (guint i = 0; i < tables->len; i++) {
        const ImportTable *table = tables->pdata[i];
        g_autofree char *parent = g_strdup(table->target);

        for (char *slash; (slash = strrchr(parent, '/'));) {
            *slash = '\0';
            if (g_hash_table_contains(owners, parent))
                return fail(error, LADLE_ERROR_INVALID,
                            "the directory of %s, \"%s\", lies within that of another table; "
                            "choose another \"target_dir\"",
                            table->label, table->target);
        }
    }
    return true;
}

GPtrArray *table_list_resolve(Session *session, const json_t *request, json_t *warnings,
                              GError **error)
{
    const CatalogOps *catalog = session->database->driver->catalog;
    bool needs_schema =
        json_object_get(request, "tables") || strchr(json_get_string(request, "table", ""), '.');
    g_autofree char *default_schema =
        needs_schema ? catalog->default_schema(session, error) : g_strdup("");
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)import_table_free);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Listing listing = {session, catalog, default_schema, tables, named, NULL};
    size_t index;
    json_t *glob;

    if (!default_schema ||
        (json_object_get(request, "tables") ? !add_entries(&listing, request, error)
                                            : !add_named(&listing, (json_t *)request, error)))
        return NULL;
    json_array_foreach (json_object_get(request, "exclude_tables"), index, glob)
        exclude(tables, json_string_value(glob), warnings);
    if (tables->len == 0)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "\"exclude_tables\" leaves no table to import");
    return separate_targets(tables, error) ? g_steal_pointer(&tables) : NULL;
}
