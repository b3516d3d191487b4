/* A text file being written: gathered, put into its character set, and compressed. */
#pragma once

#include "core/format.h"
#include "wire/compression_stream.h"

typedef struct {
    GString *text;    /* append whole characters of UTF-8 here */
    GIConv converter; /* NULL for UTF-8 */
    CompressingSink *sink;
} TextOutput;

/* `encoding` is NULL, or one that charset_from_options gave. */
TextOutput text_output_open(Sink *sink, const char *compression, const char *encoding);

/* Passes the text on, and then some more without copying it. */
bool text_output_write(TextOutput *output, Slice text, GError **error);

/* Passes the text on if there is enough of it. */
bool text_output_flush(TextOutput *output, GError **error);
bool text_output_finish(TextOutput *output, GError **error);
void text_output_close(TextOutput *output);
