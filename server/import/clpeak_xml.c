/* clpeak 1 writes <device><TEST unit><LABEL>, and clpeak 2 <run><category><test name unit><metric name>. */
#include <expat.h>
#include <string.h>

#include "server/import/clpeak.h"

typedef struct {
    Clpeak *clpeak;
    XML_Parser parser;
    Error *error;
    bool ok;
    char *platform, *test, *unit;
    char *label; /* of the innermost element, if that may hold a figure */
    Buffer value;
} Reader;

/* "" if it is absent. */
static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (text_equal(*attributes, name))
            return attributes[1];
    return "";
}

static size_t line_of(const Reader *reader) {
    return XML_GetCurrentLineNumber(reader->parser);
}

static bool start_device(Reader *reader, const char **attributes, Error *error) {
    bool is_new = reader->clpeak->method > 1;
    if (!clpeak_start_device(reader->clpeak, is_new ? attribute(attributes, "platform") : reader->platform,
                             attribute(attributes, is_new ? "device" : "name"), line_of(reader), error))
        return false;
    clpeak_set_driver(reader->clpeak, attribute(attributes, is_new ? "driver" : "driver_version"));
    clpeak_set_property(reader->clpeak, "Compute units", attribute(attributes, "compute_units"));
    return true;
}

static void start_figure(Reader *reader, const char *element, const char **attributes) {
    const char *name = reader->clpeak->method > 1 ? attribute(attributes, "name") : element;
    const char *status = attribute(attributes, "status"), *reason = attribute(attributes, "reason");
    if (reader->clpeak->method > 1 ? text_equal(element, "test") : *attribute(attributes, "unit")) {
        text_replace(&reader->test, name);
        text_replace(&reader->unit, attribute(attributes, "unit"));
        text_replace(&reader->label, "");
    } else if (reader->test && *status && !text_equal(status, "ok")) {
        clpeak_skip(reader->clpeak, reader->test, name, *reason ? reason : status, line_of(reader));
    } else if (reader->test) {
        text_replace(&reader->label, name);
    }
}

static bool start(Reader *reader, const char *element, const char **attributes, Error *error) {
    Clpeak *clpeak = reader->clpeak;
    const char *version = attribute(attributes, "format_version");
    if (!clpeak->method) {
        clpeak->method = *version ? 2 : 1;
        return (text_equal(element, "clpeak") || fail_invalid(error, "is XML, but not clpeak's")) &&
               (!*version || text_equal(version, "2") ||
                fail_invalid(error, "clpeak's format %s is not known", version));
    }
    if (text_equal(element, "platform"))
        text_replace(&reader->platform, attribute(attributes, "name"));
    else if (text_equal(element, "device") || text_equal(element, "run"))
        return start_device(reader, attributes, error);
    else if (text_equal(element, "prop"))
        clpeak_set_property(clpeak, attribute(attributes, "name"), attribute(attributes, "value"));
    else if (clpeak->has_device)
        start_figure(reader, element, attributes);
    return true;
}

static void on_start(void *context, const char *element, const char **attributes) {
    Reader *reader = context;
    text_replace(&reader->label, NULL);
    buffer_free(&reader->value);
    if (!(reader->ok = reader->ok && start(reader, element, attributes, reader->error)))
        XML_StopParser(reader->parser, false);
}

static void on_text(void *context, const char *text, int size) {
    buffer_append(&((Reader *)context)->value, text, (size_t)size);
}

static void on_end(void *context, const char *element) {
    Reader *reader = context;
    const char *value = reader->value.data ? text_trim(reader->value.data) : "";
    (void)element;
    if (reader->label && (*reader->label || *value))
        clpeak_add_figure(reader->clpeak, reader->test, reader->label, reader->unit, value, line_of(reader));
    text_replace(&reader->label, NULL);
}

bool clpeak_read_xml(Clpeak *clpeak, const char *text, Error *error) {
    Reader reader = {.clpeak = clpeak,
                     .parser = allocated(XML_ParserCreate("UTF-8")),
                     .error = error,
                     .ok = true,
                     .platform = text_copy("")};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    if (XML_Parse(reader.parser, text, (int)strlen(text), true) != XML_STATUS_OK && reader.ok)
        reader.ok =
            fail_invalid(error, "is not whole XML: %s", XML_ErrorString(XML_GetErrorCode(reader.parser)));
    if (!reader.ok)
        error_add_context(error, "line %zu", line_of(&reader));
    XML_ParserFree(reader.parser);
    free(reader.platform);
    free(reader.test);
    free(reader.unit);
    free(reader.label);
    buffer_free(&reader.value);
    return reader.ok;
}
