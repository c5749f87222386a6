#include "server/http/stream.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/log.h"

#define BLOCK_BYTES 65536

typedef struct {
    Export *export;
    Buffer page;
    size_t sent;
} Download;

static ssize_t read_block(void *context, uint64_t position, char *block, size_t capacity) {
    Download *download = context;
    Error error;
    (void)position;
    if (download->sent == download->page.size) {
        download->sent = download->page.size = 0;
        if (!export_next(download->export, &download->page, &error)) {
            /* The client sees a broken transfer, not a short file that looks whole. */
            log_error("an export broke off: %s", error.message);
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
    }
    size_t size = min_u64(capacity, download->page.size - download->sent);
    memcpy(block, download->page.data + download->sent, size);
    download->sent += size;
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
}

static void download_free(void *context) {
    Download *download = context;
    export_close(download->export);
    buffer_free(&download->page);
    free(download);
}

Reply stream_reply(const Request *request, const Sheet *sheets, const char *type, const char *preamble) {
    Download *download = allocated(malloc(sizeof *download));
    Error error;
    *download = (Download){.export = export_open(request->service->store, sheets, request->filter)};
    buffer_append_text(&download->page, preamble);
    if (!export_next(download->export, &download->page, &error)) {
        download_free(download);
        return reply_error(&error);
    }
    return reply_with(MHD_HTTP_OK, type,
                      MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_block, download,
                                                        download_free));
}
