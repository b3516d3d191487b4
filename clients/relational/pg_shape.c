#include "clients/relational/pg_shape.h"

#include "clients/relational/pg_scalar.h"

typedef struct {
    const char *kind;
    const char *opening, *closing;
} Syntax;

/* What lies between the brackets is passed over, such as an array's bounds and a multirange's
 * braces. */
static const Syntax syntaxes[] = {
    {"array", "{", "}"}, {"composite", "(", ")"}, {"range", "([", ")]"}};
static const Syntax *const array = &syntaxes[0], *const composite = &syntaxes[1];

struct PgShape {
    const Syntax *syntax; /* NULL for a scalar */
    GPtrArray *parts;
    PgScalar scalar;
};

static void shape_free(void *item)
{
    PgShape *shape = item;

    if (shape)
        g_ptr_array_unref(shape->parts);
    g_free(shape);
}

static PgShape *shape_new(const json_t *parts, const char *path)
{
    const json_t *facts = json_object_get(parts, path);
    PgShape *shape = g_new0(PgShape, 1);

    shape->parts = g_ptr_array_new_with_free_func(shape_free);
    shape->scalar = pg_scalar_of(facts);
    for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++)
        if (g_str_equal(json_get_string(facts, "kind", ""), syntaxes[i].kind))
            shape->syntax = &syntaxes[i];

    bool is_tested = shape->scalar.fit != NULL;
    for (;;) {
        g_autofree char *next = g_strdup_printf("%s.%u", path, shape->parts->len + 1);

        if (!json_object_get(parts, next))
            break;

        PgShape *part = shape_new(parts, next);
        g_ptr_array_add(shape->parts, part);
        is_tested |= part != NULL;
    }
    if (!is_tested)
        g_clear_pointer(&shape, shape_free);
    return shape;
}

GPtrArray *pg_shapes_new(const json_t *parts, size_t columns)
{
    GPtrArray *shapes = g_ptr_array_new_with_free_func(shape_free);

    for (size_t i = 0; i < columns; i++) {
        g_autofree char *path = g_strdup_printf("%zu", i + 1);

        g_ptr_array_add(shapes, shape_new(parts, path));
    }
    return shapes;
}

const PgShape *pg_shape_element(const PgShape *shape)
{
    return shape ? shape->parts->pdata[0] : NULL;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Reads a part without its quotes and escapes, up to the comma or bracket that ends it, which is
 * left. An array drops the blanks around its elements. False for NULL. */
static bool scan_part(Scanner *scanner, const Syntax *syntax, GString *part)
{
    bool quoted = false, literal = false;
    size_t size = 0;

    g_string_truncate(part, 0);
    for (; scanner->next < scanner->end; scanner->next++) {
        char character = *scanner->next;
        bool has_more = scanner_left(scanner) > 1;

        if (has_more && (character == '\\' ||
                         (quoted && syntax != array && !memcmp(scanner->next, "\"\"", 2)))) {
            size = g_string_append_c(part, *++scanner->next)->len;
            literal = true;
        } else if (character == '"') {
            quoted = !quoted;
            literal = true;
        } else if (!quoted && (character == ',' || is_one_of(character, syntax->closing))) {
            break;
        } else if (quoted || syntax != array || !is_one_of(character, "{ \t\n\r\v\f")) {
            size = g_string_append_c(part, character)->len;
        } else if (size > 0) {
            g_string_append_c(part, character);
        }
    }
    g_string_truncate(part, size);
    return literal || (size > 0 && (syntax != array || g_ascii_strcasecmp(part->str, "NULL") != 0));
}

Fit pg_shape_fit(const PgShape *shape, Slice text, const char **fix)
{
    if (!shape->syntax) {
        Fit fit = shape->scalar.fit(&shape->scalar, text);

        if (fix && fit == FIT_NONE)
            *fix = shape->scalar.fix;
        return fit;
    }

    g_autoptr(GString) part = g_string_new(NULL);
    Scanner scanner = scanner_trimmed(text);
    Fit worst = FIT_EXACT;
    while (scanner.next < scanner.end) {
        bool is_open = is_one_of(*scanner.next++, shape->syntax->opening);

        for (size_t i = 0; is_open; i += shape->syntax == composite) {
            const PgShape *inner = i < shape->parts->len ? shape->parts->pdata[i] : NULL;
            Fit fit = scan_part(&scanner, shape->syntax, part) && inner
                          ? pg_shape_fit(inner, (Slice){part->str, part->len}, fix)
                          : FIT_EXACT;

            worst = MAX(worst, fit);
            is_open = scan_char(&scanner, ',');
        }
    }
    return worst;
}
