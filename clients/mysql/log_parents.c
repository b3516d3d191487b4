/* InnoDB carries out the actions of foreign keys below the binary log. They are read here from SHOW
 * CREATE TABLE, since MariaDB's catalog hides them from an account that may only select. */
#include "clients/mysql/binlog_statement.h"
#include "clients/mysql/log.h"
#include "clients/relational/tokens.h"
#include "core/names.h"

typedef enum {
    ACTION_NONE,
    ACTION_CASCADE,
    ACTION_SET
} Action;

typedef struct {
    GPtrArray *columns, *referenced; /* of names */
    char *schema, *table;
    Action on_delete, on_update;
} ForeignKey;

/* The followed table, or one above it; and which of its changes reach the followed one. */
typedef struct {
    char *schema, *name;
    GPtrArray *keys;
    json_t *facts; /* of sql/mysql/log_columns.sql */
    bool all;      /* it is the followed one */
    bool deletes;
    GPtrArray *updates; /* of names, borrowed from keys */
} Node;

static void key_free(void *item)
{
    ForeignKey *key = item;

    g_ptr_array_unref(key->columns);
    g_ptr_array_unref(key->referenced);
    g_free(key->schema);
    g_free(key->table);
    g_free(key);
}

static void node_free(void *item)
{
    Node *node = item;

    g_ptr_array_unref(node->keys);
    g_ptr_array_unref(node->updates);
    json_decref(node->facts);
    g_free(node->schema);
    g_free(node->name);
    g_free(node);
}

static void parent_free(void *item)
{
    BinlogParent *parent = item;

    g_array_unref(parent->by_updates);
    g_free(parent->schema);
    g_free(parent->name);
    g_free(parent);
}

static Scanner take(Tokens *tokens)
{
    return tokens_skip_space(tokens) ? tokens_take(tokens) : (Scanner){tokens->next, tokens->next};
}

static bool take_if(Tokens *tokens, const char *word)
{
    Tokens ahead = *tokens;
    bool found = scanner_is(take(&ahead), word);

    *tokens = found ? ahead : *tokens;
    return found;
}

static char *take_name(Tokens *tokens)
{
    return binlog_unquote(take(tokens)) ?: g_strdup("");
}

static GPtrArray *take_columns(Tokens *tokens)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    while (take_if(tokens, names->len ? "," : "("))
        g_ptr_array_add(names, take_name(tokens));
    take_if(tokens, ")");
    return names;
}

/* After FOREIGN KEY. */
static ForeignKey *take_key(Tokens *tokens, const char *schema)
{
    ForeignKey *key = g_new0(ForeignKey, 1);

    key->columns = take_columns(tokens);
    take_if(tokens, "REFERENCES");
    key->table = take_name(tokens);
    if (take_if(tokens, ".")) {
        key->schema = key->table;
        key->table = take_name(tokens);
    } else {
        key->schema = g_strdup(schema);
    }
    key->referenced = take_columns(tokens);
    while (take_if(tokens, "ON")) {
        Action *action = TOKEN_IS(take(tokens), "DELETE") ? &key->on_delete : &key->on_update;
        Scanner word = take(tokens);

        *action = TOKEN_IS(word, "CASCADE") ? ACTION_CASCADE
                  : TOKEN_IS(word, "SET")   ? ACTION_SET
                                            : ACTION_NONE;
        if (TOKEN_IS(word, "SET", "NO"))
            take(tokens);
    }
    return key;
}

/* Some modes leave the actions, or the quotes, out of a definition. */
static json_t *show_definition(MySession *my, const char *table, GError **error)
{
    g_autofree char *sql = g_strconcat("SHOW CREATE TABLE ", table, NULL);

    if (!my_run(my, error,
                "SET @ladle_mode = @@sql_mode, sql_mode = '', sql_quote_show_create = 1"))
        return NULL;

    g_autoptr(json_t) row = my_query(my, sql, error);
    return my_run(my, row ? error : NULL, "SET sql_mode = @ladle_mode") ? g_steal_pointer(&row)
                                                                        : NULL;
}

/* A key may name a table that does not exist. */
static bool read_node(MySession *my, Node *node, GError **error)
{
    g_autofree char *name = my_name(node->schema, node->name);
    GError *cause = NULL;
    g_autoptr(json_t) row = show_definition(my, name, &cause);

    if (!row) {
        g_prefix_error(&cause, "cannot see which foreign keys change the table: ");
        my_log_advise_grant(my, "SELECT", name, &cause);
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    }

    Tokens tokens = {sql_cell(row, 0, 1), SYNTAX_BACKTICKS | SYNTAX_BACKSLASHES, false};
    if (!tokens.next)
        return fail(error, LADLE_ERROR_FAILED,
                    "cannot see which foreign keys change the table, since the definition of %s is "
                    "not UTF-8; use the method diff",
                    name);
    while (tokens_skip_space(&tokens))
        if (TOKEN_IS(take(&tokens), "FOREIGN") && take_if(&tokens, "KEY"))
            g_ptr_array_add(node->keys, take_key(&tokens, node->schema));
    return true;
}

static Node *node_for(MySession *my, GPtrArray *nodes, const char *schema, const char *name,
                      GError **error)
{
    for (guint i = 1; i < nodes->len; i++) {
        Node *known = nodes->pdata[i];

        if (g_str_equal(known->schema, schema) && g_str_equal(known->name, name))
            return known;
    }

    Node *node = g_new(Node, 1);
    *node = (Node){g_strdup(schema), g_strdup(name), g_ptr_array_new_with_free_func(key_free),
                   .all = nodes->len == 0, .updates = g_ptr_array_new()};
    g_ptr_array_add(nodes, node);
    return read_node(my, node, error) &&
                   (node->all ||
                    (node->facts = my_ask_file(my, "log_columns", WORDS(schema, name), error)))
               ? node
               : NULL;
}

static bool has_name(const GPtrArray *names, const char *name)
{
    for (guint i = 0; i < names->len; i++)
        if (names_match(names->pdata[i], name))
            return true;
    return false;
}

/* Passes what matters of a table on to the one that its key refers to. */
static bool follow_key(MySession *my, GPtrArray *nodes, const Node *child, const ForeignKey *key,
                       bool *grew, GError **error)
{
    bool columns_matter = child->all;

    for (guint i = 0; i < key->columns->len; i++)
        columns_matter |= has_name(child->updates, key->columns->pdata[i]);

    bool deletes = key->on_delete == ACTION_CASCADE ? child->all || child->deletes
                                                    : key->on_delete && columns_matter;
    bool updates = key->on_update && columns_matter;
    if (!deletes && !updates)
        return true;

    Node *parent = node_for(my, nodes, key->schema, key->table, error);
    if (!parent)
        return false;
    *grew |= deletes && !parent->deletes;
    parent->deletes |= deletes;
    for (guint i = 0; updates && i < key->referenced->len; i++) {
        if (!has_name(parent->updates, key->referenced->pdata[i])) {
            g_ptr_array_add(parent->updates, key->referenced->pdata[i]);
            *grew = true;
        }
    }
    return true;
}

static BinlogParent *parent_of(const Node *node)
{
    BinlogParent parent = {g_strdup(node->schema), g_strdup(node->name), node->deletes,
                           g_array_new(FALSE, FALSE, sizeof(size_t))};

    for (size_t i = 0; i < json_array_size(node->facts); i++) {
        size_t ordinal = (size_t)sql_cell_integer(node->facts, i, 1, 1) - 1;

        if (has_name(node->updates, sql_cell(node->facts, i, 0) ?: ""))
            g_array_append_val(parent.by_updates, ordinal);
    }
    /* For a column that the account cannot see, any update counts. */
    if (parent.by_updates->len < node->updates->len)
        g_array_append_vals(parent.by_updates, &(size_t){INT32_MAX}, 1);
    return g_memdup2(&parent, sizeof parent);
}

GPtrArray *my_log_parents(MySession *my, const char *schema, const char *table, GError **error)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);

    if (!node_for(my, nodes, schema, table, error))
        return NULL;
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < nodes->len; i++) {
            const Node *node = nodes->pdata[i];

            for (guint j = 0; j < node->keys->len; j++)
                if (!follow_key(my, nodes, node, node->keys->pdata[j], &grew, error))
                    return NULL;
        }
    }

    GPtrArray *parents = g_ptr_array_new_with_free_func(parent_free);
    for (guint i = 1; i < nodes->len; i++)
        g_ptr_array_add(parents, parent_of(nodes->pdata[i]));
    return parents;
}
