/* Streams the CSV files. */
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "server/export.h"
#include "server/handlers/handlers.h"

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

static Reply stream(const Request *request, const Sheet *sheet, const char *disposition) {
    Download *download = allocated(malloc(sizeof *download));
    Error error;
    *download = (Download){.export = export_open(request->service->store, sheet, request->filter)};
    if (!export_next(download->export, &download->page, &error)) {
        download_free(download);
        return reply_error(&error);
    }
    Reply reply = reply_with(MHD_HTTP_OK, "text/csv; charset=utf-8",
                             MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_block,
                                                               download, download_free));
    reply_add_header(reply, "Content-Disposition", disposition);
    return reply;
}

Reply handle_measurements_csv(const Request *request) {
    return stream(request, &SHEET_MEASUREMENTS, "attachment; filename=\"measurements.csv\"");
}

Reply handle_findings_csv(const Request *request) {
    return stream(request, &SHEET_FINDINGS, "attachment; filename=\"findings.csv\"");
}
