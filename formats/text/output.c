#include "formats/text/output.h"

#define FLUSH_BYTES (64 * 1024)

TextOutput text_output_open(Sink *sink, const char *compression, const char *encoding)
{
    return (TextOutput){
        .text = g_string_new(NULL),
        .converter = encoding ? g_iconv_open(encoding, "UTF-8") : NULL,
        .sink = compressing_sink_new(file_codec_named(compression), sink),
    };
}

static bool write_encoded(TextOutput *output, Slice text, GError **error)
{
    Sink *sink = &output->sink->sink;
    g_autofree char *encoded = g_malloc(FLUSH_BYTES);
    char *from = (char *)text.data;
    gsize left = text.size;

    while (left > 0) {
        char *to = encoded;
        gsize room = FLUSH_BYTES;

        if (g_iconv(output->converter, &from, &left, &to, &room) == (gsize)-1 && to == encoded)
            return fail(error, LADLE_ERROR_DATA,
                        "text.encoding has no character U+%04X. Leave it out to write UTF-8",
                        g_utf8_get_char(from));
        if (!sink->write(sink, encoded, FLUSH_BYTES - room, error))
            return false;
    }
    return true;
}

static bool pass_on(TextOutput *output, Slice text, GError **error)
{
    Sink *sink = &output->sink->sink;

    if (output->converter)
        return write_encoded(output, text, error);
    return text.size == 0 || sink->write(sink, text.data, text.size, error);
}

static bool write_text(TextOutput *output, GError **error)
{
    bool written = pass_on(output, (Slice){output->text->str, output->text->len}, error);

    bytes_release(output->text);
    return written;
}

bool text_output_write(TextOutput *output, Slice text, GError **error)
{
    return write_text(output, error) && pass_on(output, text, error);
}

bool text_output_flush(TextOutput *output, GError **error)
{
    return output->text->len < FLUSH_BYTES || write_text(output, error);
}

bool text_output_finish(TextOutput *output, GError **error)
{
    return write_text(output, error) && compressing_sink_finish(output->sink, error);
}

void text_output_close(TextOutput *output)
{
    if (output->converter)
        g_iconv_close(output->converter);
    compressing_sink_free(output->sink);
    g_string_free(output->text, TRUE);
}
