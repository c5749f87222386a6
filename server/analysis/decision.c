#include "server/analysis/decision.h"

#include <math.h>

#include "common/text.h"

#define NAMED_HOSTS 20
#define MOST_LOSS_OF_STRAGGLERS 0.01

const char *const DECISION_NAMES[] = {"go", "wait", "hold", NULL};

/* A sentence is "N devices", the words, and the metrics if it has any. */
static const struct {
    const char *code, *words;
} REASONS[TROUBLE_COUNT] = {
    [TROUBLE_WRONG_RESULT] = {"wrong_result", "gave wrong results after the move, in"},
    [TROUBLE_ERROR] = {"error", "failed after the move, in"},
    [TROUBLE_TIMEOUT] = {"timeout", "timed out after the move, in"},
    [TROUBLE_ECC] = {"ecc", "had uncorrected memory errors soon after the move"},
    [TROUBLE_VANISHED] = {"vanished", "stopped reporting with the move"},
    [TROUBLE_NO_DRIVER] = {"no_driver", "lost a working driver during the rollout, and may have moved"},
    [TROUBLE_LOST_METRIC] = {"lost_metric", "stopped giving a value for"},
    [TROUBLE_SLOWER] = {"slower", "became slower with the move, by"},
    [TROUBLE_GROSS_LOSS] = {"gross_loss", "became slower with the move, by up to"},
    [TROUBLE_SOME_SLOWER] = {"some_slower", "became slower with the move, by up to"},
    [TROUBLE_ERRATIC] = {"erratic", "had slow runs far more often after the move, in"},
    [TROUBLE_LATER_LOSS] = {"later_loss",
                            "became slower some time after the move, unlike those that stayed, by up to"},
    [TROUBLE_UNCONFIRMED] = {"unconfirmed", "had a bad run after the move, which may be chance, in"},
    [TROUBLE_OVERDUE] = {"overdue", "missed a run since the move"},
    [TROUBLE_FEW_DEVICES] = {"few_devices", "moved, too few to tell the version from the device"},
    [TROUBLE_FEW_RUNS] = {"few_runs", "There are too few runs on the new version, of"},
    [TROUBLE_UNCLEAR] = {"unclear", "A loss of speed is neither proven nor ruled out, in"},
};

static void add_reason(Decision *decision, const char *code, char *message) {
    json_array_append_new(decision->reasons,
                          json_pack("{ss so si s[] s[] sn}", "code", code, "message", text_to_json(message),
                                    "devices", 0, "first_hosts", "metrics", "change"));
    free(message);
}

static char *sentence_of(Trouble trouble, const Evidence *evidence, size_t devices, size_t hosts) {
    Buffer text = {0};
    const Device *const *all = evidence->devices.items;
    if (devices == 1)
        buffer_format(&text, "%s %s ", all[0]->host, all[0]->uid);
    else if (hosts == 1)
        buffer_format(&text, "%zu devices of %s ", devices, all[0]->host);
    else if (devices > 0)
        buffer_format(&text, "%zu devices on %zu hosts ", devices, hosts);
    buffer_append_text(&text, REASONS[trouble].words);
    if (trouble < FIRST_DOUBT && evidence->change < 0)
        buffer_format(&text, " %.1f%% in", -100 * expm1(evidence->change));
    if (evidence->metrics.count > 0)
        buffer_format(&text, " %s", evidence->metrics.items[0]);
    if (evidence->metrics.count > 1)
        buffer_format(&text, " and %zu more metric%s", evidence->metrics.count - 1,
                      text_plural(evidence->metrics.count - 1));
    buffer_append_text(&text, ".");
    return text.data;
}

static void add_trouble(Decision *decision, Trouble trouble, Evidence *evidence) {
    size_t hosts = devices_count_hosts(&evidence->devices), devices = 0;
    json_t *names = json_array(), *metrics = json_array();
    const Device *const *all = evidence->devices.items;
    for (size_t i = 0; i < evidence->devices.count; i++) {
        devices += i == 0 || all[i] != all[i - 1];
        if ((i == 0 || all[i]->host_id != all[i - 1]->host_id) && json_array_size(names) < NAMED_HOSTS)
            json_array_append_new(names, json_string(all[i]->host));
    }
    for (size_t i = 0; i < evidence->metrics.count; i++)
        json_array_append_new(metrics, json_string(evidence->metrics.items[i]));
    add_reason(decision, REASONS[trouble].code, sentence_of(trouble, evidence, devices, hosts));
    json_object_update_new(
        json_array_get(decision->reasons, json_array_size(decision->reasons) - 1),
        json_pack("{sI so so so}", "devices", (json_int_t)devices, "first_hosts", names, "metrics", metrics,
                  "change", evidence->change < 0 ? json_real(expm1(evidence->change)) : json_null()));
}

static bool has_any(const Rollout *rollout, Trouble start, Trouble end) {
    for (Trouble trouble = start; trouble < end; trouble++)
        if (rollout->evidence[trouble].is_found)
            return true;
    return false;
}

static bool is_cleared(const Rollout *rollout) {
    return !has_any(rollout, 0, TROUBLE_COUNT) && rollout->cleared_metrics > 0 &&
           rollout->devices >= rollout->least_devices && !version_is_older(rollout->to, rollout->from);
}

/* A few stragglers from another old version need not prove again what the rest has, as long as they show no
 * loss. */
static const Rollout *cleared_by_another(const Rollout *rollout, const Rollouts *all) {
    if (rollout->devices >= rollout->least_devices || rollout->cleared_metrics == 0 ||
        has_any(rollout, 0, TROUBLE_UNCLEAR) ||
        rollout->evidence[TROUBLE_UNCLEAR].change < -MOST_LOSS_OF_STRAGGLERS)
        return NULL;
    for (const Rollout *other = all->items; other < all->items + all->count; other++)
        if (other->subject == rollout->subject && text_equal(other->to, rollout->to) && is_cleared(other))
            return other;
    return NULL;
}

static void hold(Rollout *rollout, Decision *decision) {
    const char *subject = SUBJECT_NAMES[rollout->subject];
    decision->kind = DECISION_HOLD;
    for (Trouble trouble = 0; trouble < FIRST_DOUBT; trouble++)
        if (rollout->evidence[trouble].is_found)
            add_trouble(decision, trouble, &rollout->evidence[trouble]);
    if (rollout->along_with)
        add_reason(
            decision, "changed_together",
            text_format("The %s changed at the same time, so either may be the cause.", rollout->along_with));
    if (!rollout->has_controls && rollout->evidence[TROUBLE_SLOWER].is_found)
        add_reason(decision, "no_controls",
                   text_copy("No device stayed, so another cause on the same days is not ruled out."));
    decision->advice = text_format(
        "Hold the %s. Put %s %s back on one of those hosts, and measure again. If a device has a fault of "
        "its own, retire it or exclude its runs.",
        decision->is_rollback ? "rollback" : "rollout", subject, rollout->from);
}

static void wait_for_more(Rollout *rollout, Decision *decision) {
    decision->kind = DECISION_WAIT;
    if (rollout->devices < rollout->least_devices) {
        rollout_note_need(rollout, TROUBLE_FEW_DEVICES, NULL, rollout->least_devices - rollout->devices, 0);
        for (size_t i = 0; i < rollout->movers.count; i++)
            rollout_note(rollout, TROUBLE_FEW_DEVICES, rollout->movers.items[i].device, NULL, 0);
    }
    for (Trouble trouble = FIRST_DOUBT; trouble < TROUBLE_COUNT; trouble++) {
        Evidence *evidence = &rollout->evidence[trouble];
        if (!evidence->is_found)
            continue;
        add_trouble(decision, trouble, evidence);
        decision->needs_devices = max_u64(decision->needs_devices, evidence->needs_devices);
        decision->needs_runs =
            max_u64(decision->needs_runs, max_u64(evidence->needs_runs, trouble <= TROUBLE_OVERDUE));
    }
    if (json_array_size(decision->reasons) == 0) {
        add_reason(decision, "nothing_compared",
                   text_copy("No metric has been measured in the same way on both versions."));
        decision->needs_devices = rollout->least_devices;
    }
    Buffer text = {0};
    buffer_append_text(&text, "Wait. It needs ");
    if (decision->needs_devices)
        buffer_format(&text, "%zu more device%s to move%s", decision->needs_devices,
                      text_plural(decision->needs_devices), decision->needs_runs ? ", and " : "");
    if (decision->needs_runs)
        buffer_format(&text, "%zu more run%s of each device that moved", decision->needs_runs,
                      text_plural(decision->needs_runs));
    buffer_append_text(&text, ".");
    if (decision->needs_devices > rollout->left_devices)
        buffer_format(&text, " Too few are left on %s, so put it back on some, measure, and move them again.",
                      rollout->from);
    decision->advice = text.data;
}

Decision decision_make(Rollout *rollout, const Rollouts *all) {
    Decision decision = {.is_rollback = version_is_older(rollout->to, rollout->from),
                         .reasons = json_array()};
    const Rollout *proof = is_cleared(rollout) ? rollout : cleared_by_another(rollout, all);
    if (has_any(rollout, 0, FIRST_DOUBT)) {
        hold(rollout, &decision);
    } else if (decision.is_rollback) {
        decision.kind = DECISION_WAIT;
        decision.advice = text_copy("This is a rollback, and no go-ahead for either version.");
    } else if (proof) {
        decision.advice = text_copy("The rollout can go on.");
        add_reason(&decision, proof == rollout ? "no_harm" : "cleared_by_others",
                   text_format(
                       "%zu device%s moved from %s with no fault, and with no loss of speed in %zu metric%s.",
                       proof->devices, text_plural(proof->devices), proof->from, proof->cleared_metrics,
                       text_plural(proof->cleared_metrics)));
    } else {
        wait_for_more(rollout, &decision);
    }
    if (decision.is_rollback)
        add_reason(&decision, "rollback", text_format("%s is older than %s.", rollout->to, rollout->from));
    return decision;
}

void decision_free(Decision *decision) {
    free(decision->advice);
    json_decref(decision->reasons);
}
