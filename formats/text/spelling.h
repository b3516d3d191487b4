/* Numbers, dates and times as people write them, turned into the forms of core/value_parse.h:
 *   1.234,5  1 234  (12.50)  31/01/2024  2024/1/31  31 Jan 2024  Jan 31, 2024  1:05 PM */
#pragma once

#include "core/bytes.h"
#include "core/json.h"

typedef enum {
    ORDER_UNKNOWN,
    ORDER_DMY,
    ORDER_MDY,
    ORDER_YMD,
} DateOrder;

/* What settles the values that can be read in two ways. All zero if nothing is known. */
typedef struct {
    char decimal_mark;
    bool point_may_group; /* with no decimal_mark: 1.234 is as doubtful as 1,234 */
    DateOrder date_order;
    int two_digit_years_from;
} Spelling;

typedef enum {
    RESPELL_NONE, /* not a known spelling */
    RESPELL_DONE,
    RESPELL_NEEDS_MARK,
    RESPELL_NEEDS_ORDER,
    RESPELL_NEEDS_CENTURY,
} Respell;

typedef struct {
    size_t size;
    char text[128];
} Respelled;

static inline Slice respelled_text(const Respelled *respelled)
{
    return (Slice){respelled->text, respelled->size};
}

Spelling spelling_from_options(const json_t *text);

Respell respell_number(Slice text, const Spelling *spelling, Respelled *out);
/* A date, which a time and an offset may follow. */
Respell respell_date(Slice text, const Spelling *spelling, Respelled *out);
Respell respell_time(Slice text, Respelled *out);

/* Whether it is a number or a date in any spelling. */
bool looks_like_value(Slice text);

/* Whether some program writes this for NULL. */
bool is_usual_null(Slice text);

/* What values that can be read in only one way say about the others. */
typedef struct {
    bool point, comma, day_first, month_first;
} Evidence;

void evidence_gather(Evidence *evidence, Slice text);

/* Fills in what the spelling leaves open, where the evidence agrees with itself. */
void evidence_apply(Evidence evidence, Spelling *spelling);
