/* Stored documents on their way through analysis, in a real PostgreSQL. Whatever ingest takes must be
 * analysed with nothing set aside, and the news that is appended and judged by norms must leave the histories
 * of a full analysis.
 *
 * An input is an array of stretches: [first host, hosts, first day, days, run]. Each of those hosts sends the
 * run on each of those days, with a little noise on its values. */
#include <libpq-fe.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/documents/document.h"
#include "common/os/clock.h"
#include "common/uuid.h"
#include "server/cluster/cluster.h"
#include "server/intake/intake.h"
#include "server/refresh/pass.h"
#include "tests/fuzz/fuzz.h"

#define HOSTS 6
#define MOST_DAYS 64
#define MOST_RUNS 100
#define FIRST_DAY (20423 * DAY) /* 2025-12-01 */

static Cluster *cluster;
static Store *store;
static Lanes lanes;
static PGconn *connection;
static Seal seals[HOSTS];
static char folder[PATH_MAX];

/* The caller frees the value. */
static char *sql(const char *statement) {
    PGresult *result = PQexec(connection, statement);
    REQUIRE(PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK);
    char *value = text_copy(PQntuples(result) ? PQgetvalue(result, 0, 0) : "");
    PQclear(result);
    return value;
}

static void stop(void) {
    PQfinish(connection);
    store_close(store);
    cluster_close(cluster);
    AUTO_FREE char *removal = text_format("rm -rf '%s'", folder);
    REQUIRE(system(removal) == 0); // NOLINT(cert-env33-c): the folder is its own
}

static void start(void) {
    Error error;
    Actor actor = actor_of_command();
    snprintf(folder, sizeof folder, "%s/clfleet-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    REQUIRE(mkdtemp(folder) && (cluster = cluster_open(folder, getenv("CLFLEET_POSTGRES_BIN"), &error)));
    REQUIRE(atexit(stop) == 0 && (store = store_open(cluster_conninfo(cluster), 1, &error)));
    lanes = intake_create_lanes(1);
    connection = PQconnectdb(cluster_conninfo(cluster));
    free(sql("ALTER SYSTEM SET fsync = off"));
    free(sql("ALTER SYSTEM SET autovacuum_naptime = 5"));
    free(sql("SELECT pg_reload_conf()"));
    for (size_t i = 0; i < HOSTS; i++) {
        KeyPair keys = signing_generate();
        AUTO(json_t) *enrolment = json_pack("{so}", "host", json_sprintf("host%zu", i));
        seals[i] = signing_seal(&keys, "", 0);
        REQUIRE(intake_enrolment(store, &seals[i], enrolment, &actor, &(bool){0}, &error));
    }
}

/* False if ingest refuses it. */
static bool send(json_t *model, size_t host, size_t day) {
    AUTO(json_t) *run = json_deep_copy(model);
    json_t *result = NULL;
    size_t index = 0;
    json_object_set_new(run, "kind", json_string("run"));
    json_object_set_new(run, "format", json_real(1));
    json_object_set_new(run, "id", json_string(uuid_random().text));
    json_object_set_new(run, "started_at", json_string(clock_format(FIRST_DAY + (Moment)day * DAY / 4).text));
    json_array_foreach (json_object_get(run, "results"), index, result) {
        json_t *value = json_object_get(result, "value");
        json_real_set(value, json_real_value(value) *
                                 (1 + 0.003 * sin((double)(day * day * 7 + host * 13 + index))));
    }
    Error error;
    if (!document_check_run(run, &error))
        return false;
    Sealed sealed = {seals[host], {.data = "{}", .size = 2}};
    Digest digest = digest_of("{}", 2);
    bool is_stored = intake_run(store, &lanes, &sealed, &digest, run, &(bool){0}, &error);
    REQUIRE(is_stored || error.kind == ERROR_INVALID);
    return is_stored;
}

static size_t whole_at(const json_t *stretch, size_t index, size_t most) {
    return (size_t)fmin(fmax(0, json_number_value(json_array_get(stretch, index))), (double)most);
}

/* Gives how many runs are stored with those before. */
static size_t send_stretch(const json_t *stretch, size_t stored) {
    size_t first_host = whole_at(stretch, 0, HOSTS - 1), first_day = whole_at(stretch, 2, MOST_DAYS);
    for (size_t day = first_day; day < first_day + whole_at(stretch, 3, MOST_DAYS); day++)
        for (size_t host = first_host; host < first_host + whole_at(stretch, 1, HOSTS - first_host);
             host++, stored++)
            if (stored == MOST_RUNS || !send(json_array_get(stretch, 4), host, day))
                return stored;
    return stored;
}

static char *analyse(PassKind kind) {
    Error error = {0};
    bool ok = pass_run(store, kind, &error);
    AUTO_FREE char *set_aside = sql("SELECT reason FROM set_aside");
    if (!ok || *set_aside)
        fprintf(stderr, "%s%s\n", error.message, set_aside);
    REQUIRE(ok && !*set_aside);
    return sql("SELECT md5(string_agg(item, '' ORDER BY item)) FROM ("
               "SELECT (to_jsonb(p) - 'cohort_id')::text FROM device_histories p UNION ALL "
               "SELECT concat(device_id, measure_id, within_run, replaced_at, area, points || tail) FROM "
               "series_histories) h (item)");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO(json_t) *stretches = document_parse((const char *)data, size, &(Error){0});
    size_t stored = 0, count = json_array_size(stretches);
    if (!store)
        start();
    /* The last stretch arrives as news in a large fleet. */
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count && stored > 0) {
            free(analyse(PASS_NEWS));
            free(sql("UPDATE model_reviews SET size = 1e9"));
        }
        stored = send_stretch(json_array_get(stretches, i), stored);
    }
    if (stored == 0)
        return 0;
    AUTO_FREE char *stepwise = analyse(PASS_FINDINGS);
    REQUIRE(pass_start_afresh(store, &(Error){0}));
    AUTO_FREE char *afresh = analyse(PASS_NEWS);
    REQUIRE(text_equal(stepwise, afresh));
    free(sql("DELETE FROM measurements; DELETE FROM series; DELETE FROM runs; DELETE FROM run_ids; DELETE "
             "FROM devices;"
             "DELETE FROM series_histories; DELETE FROM device_histories; DELETE FROM cohorts; DELETE FROM "
             "measures;"
             "DELETE FROM signals; DELETE FROM findings; DELETE FROM model_reviews; DELETE FROM alerts"));
    fuzz_accepted++;
    return 0;
}
