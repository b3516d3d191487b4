/* Every command and flag, declared once: for parsing, requests, help, the man page and completion.
 */
#pragma once

#include <stdbool.h>

typedef enum {
    FOR_IMPORT = 1 << 0,
    FOR_IMPORT_ALL = 1 << 1,
    FOR_EXPORT = 1 << 2,
    FOR_EVAL = 1 << 3,
    FOR_LIST_DATABASES = 1 << 4,
    FOR_LIST_TABLES = 1 << 5,
    FOR_CODEGEN = 1 << 6,
    FOR_CAT = 1 << 7,
    FOR_SERVE = 1 << 8,
    FOR_HELP = 1 << 9,
    FOR_VERSION = 1 << 10,
    FOR_VERIFY = 1 << 16,
    FOR_TRIGGERS = 1 << 14,
    FOR_CAPTURES = 1 << 15,
    FOR_JOB = 1 << 19,
    FOR_TOKEN = 1 << 20,
    FOR_CHECK = 1 << 21,
    FOR_FETCHDT = 1 << 27,
    FOR_STREAM = 1 << 12,
    FOR_TAIL = 1 << 13,
} CommandBit;

/* How a flag's value becomes that of its field. */
typedef enum {
    FLAG_TEXT,
    FLAG_NAME, /* text, which may be in backticks */
    FLAG_NUMBER,
    FLAG_SWITCH,      /* true */
    FLAG_SWITCH_LIST, /* true, or a list if it has a value */
    FLAG_LIST,        /* a,b */
    FLAG_MAP,         /* a=x,b=y */
    FLAG_CHARACTER,   /* as Sqoop spells one: \t, \001, \0x1f */
    FLAG_JAVA_STRING, /* with Java's escapes */
    FLAG_PATH,        /* text, which the backend resolves to a store and a path in it */
    FLAG_OWN,         /* the command reads it, and sets the field if there is one */
    FLAG_IGNORED,     /* cannot matter here */
    FLAG_UNSUPPORTED, /* an error; `help` says what to do */
} FlagKind;

/* An entry without a name is the heading, in `help`, of those that follow. */
typedef struct {
    const char *name;
    const char *value; /* its name in the help; NULL for a switch, "[=X]" if it may be left out */
    unsigned commands; /* CommandBits */
    FlagKind kind;
    const char *help;
    const char *field; /* of the request, such as "text.delimiter"; or NULL */
    const char *sets;  /* a JSON object that is merged into the request; or NULL */
    const char *alias;
} Flag;

/* Ends with an entry that has no help. Of two flags that set one field, the later here wins. */
extern const Flag flags[];

/* Passes over the headings. */
#define FOR_EACH_FLAG(flag)                                                                        \
    for (const Flag *(flag) = flags; (flag)->help; (flag)++)                                       \
        if ((flag)->name)

/* The flag with that name or alias in one of the commands, or NULL. */
const Flag *flag_named(const char *name, unsigned commands);

/* "-" or "--", as the help writes them before this name. */
const char *flag_dashes(const char *name);

static inline bool flag_needs_value(const Flag *flag)
{
    return flag->value && flag->value[0] != '[';
}
