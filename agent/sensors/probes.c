#include "agent/sensors/probes.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "agent/sensors/amd.h"
#include "agent/sensors/pcie.h"
#include "agent/shared/reading.h"
#include "agent/os/sysfs.h"
#include "common/list.h"

/* Reading a CPU's clock can interrupt it, so a few stand for all. */
#define MOST_CLOCKS 8

typedef enum {
    HIGHEST, /* of the files that match */
    AVERAGE,
    TOTAL,
    TOP_LEVEL, /* of a list such as "0: 96Mhz\n1: 1000Mhz *" */
    AFTER_UE,  /* of "ue: 0\nce: 0" */
    AFTER_CE,
    RATE,           /* the total's growth in a second */
    IDLE_RATE,      /* the same for a time spent idle; gives the busy share */
    THROTTLE_FLAG,  /* the probe's name is a reason, which holds while a file is not 0 */
    THROTTLE_COUNT, /* the same, while the total grows */
} Method;

typedef struct {
    const char *name; /* NULL ends a table; of several readings of one name, the first that is found holds */
    const char *pattern;
    double scale;
    Method method;
    const char *chip; /* if given, what the file `name` beside it must start with */
} Probe;

#define HWMON "hwmon/hwmon*/"

static const Probe AMD[] = {
    {"temperature_c", HWMON "temp1_input", .scale = 1e-3},
    {"temperature_c", HWMON "temp2_input", .scale = 1e-3}, /* Instinct cards have no edge sensor */
    {"clock_mhz", HWMON "freq1_input", .scale = 1e-6},
    {"memory_clock_mhz", HWMON "freq2_input", .scale = 1e-6},
    {"max_clock_mhz", "pp_dpm_sclk", 1, .method = TOP_LEVEL},
    {"max_memory_clock_mhz", "pp_dpm_mclk", 1, .method = TOP_LEVEL},
    {"power_w", HWMON "power1_average", .scale = 1e-6},
    {"power_w", HWMON "power1_input", .scale = 1e-6},
    {"power_limit_w", HWMON "power1_cap", .scale = 1e-6},
    {"ecc_uncorrected", "ras/umc_err_count", 1, .method = AFTER_UE},
    {"ecc_corrected", "ras/umc_err_count", 1, .method = AFTER_CE},
    {"busy_percent", "gpu_busy_percent", .scale = 1},
    {0},
};

/* The i915 driver's name, and the xe driver's. */
#define INTEL_FILE(i915, xe) "{drm/card*/gt/gt0/" i915 ",tile0/gt0/" xe "}"
#define INTEL_REASON(name)                                                                                   \
    INTEL_FILE("throttle_reason_" name, "freq0/throttle/reason_" name), 1, .method = THROTTLE_FLAG

static const Probe INTEL[] = {
    {"temperature_c", HWMON "temp1_input", .scale = 1e-3},
    {"temperature_c", HWMON "temp2_input", .scale = 1e-3},
    {"clock_mhz", INTEL_FILE("rps_act_freq_mhz", "freq0/act_freq"), .scale = 1},
    {"max_clock_mhz", INTEL_FILE("rps_RP0_freq_mhz", "freq0/rp0_freq"), .scale = 1},
    {"power_w", HWMON "energy1_input", 1e-6, .method = RATE},
    {"power_w", HWMON "energy2_input", 1e-6, .method = RATE},
    {"power_limit_w", HWMON "power[12]_{max,cap}", .scale = 1e-6},
    {"busy_percent", INTEL_FILE("rc6_residency_ms", "gtidle/idle_residency_ms"), 0.1, .method = IDLE_RATE},
    {"power_cap", INTEL_REASON("{pl1,pl2,pl4,vr_tdc}")},
    {"thermal", INTEL_REASON("{thermal,ratl,vr_thermalert}")},
    {"hardware", INTEL_REASON("prochot")},
    {0},
};

#define CPUS "sys/devices/system/cpu/cpu[0-9]*/"
#define RAPL "sys/class/powercap/intel-rapl:[0-9]/"

static const Probe CPU[] = {
    {"temperature_c", "sys/class/" HWMON "temp1_input", 1e-3, HIGHEST, "coretemp"},
    {"temperature_c", "sys/class/" HWMON "temp1_input", 1e-3, HIGHEST, "k10temp"},
    {"temperature_c", "sys/class/" HWMON "temp1_input", 1e-3, HIGHEST, "cpu_thermal"},
    {"clock_mhz", CPUS "cpufreq/scaling_cur_freq", 1e-3, .method = AVERAGE},
    {"max_clock_mhz", "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", .scale = 1e-3},
    {"power_w", RAPL "energy_uj", 1e-6, RATE, "package"},
    {"power_limit_w", RAPL "constraint_0_power_limit_uw", 1e-6, TOTAL, "package"},
    {"ecc_uncorrected", "sys/devices/system/edac/mc/mc*/ue_count", 1, .method = TOTAL},
    {"ecc_corrected", "sys/devices/system/edac/mc/mc*/ce_count", 1, .method = TOTAL},
    {"thermal", CPUS "thermal_throttle/package_throttle_count", 1, .method = THROTTLE_COUNT},
    {0},
};

typedef struct {
    const Probe *probe;
    Texts paths;
    double earlier; /* a counter's last total */
} Found;

struct Probes {
    LIST_OF(Found) found;
    char *pci_folder, *governor;
    const char *root;
    double kfd_id, earlier_s;
};

static bool is_on_chip(const char *path, const char *chip) {
    char *copy = text_copy(path), *name_path = text_format("%s/name", dirname(copy)),
         *name = sysfs_read(name_path);
    bool matches = name && text_starts_with(name, chip);
    free(name);
    free(name_path);
    free(copy);
    return matches;
}

static void find_files(Probes *probes, const char *folder, const Probe *table) {
    for (const Probe *probe = table; probe->name; probe++) {
        Texts all = sysfs_find(folder, probe->pattern);
        Found found = {probe, .earlier = NAN};
        size_t stride =
            text_starts_with(probe->pattern, CPUS) ? (all.count + MOST_CLOCKS - 1) / MOST_CLOCKS : 1;
        for (size_t i = 0; i < all.count; i += stride)
            if (!probe->chip || is_on_chip(all.items[i], probe->chip))
                texts_add(&found.paths, text_copy(all.items[i]));
        texts_free(&all);
        list_add(&probes->found, found);
    }
}

Probes *probes_open(const char *root, const json_t *device) {
    Probes *probes = allocated(calloc(1, sizeof *probes));
    const char *address = text_field(device, "pci_address");
    char *governor = text_format("%s/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", root);
    *probes = (Probes){.pci_folder = sysfs_pci_folder(root, address),
                       .governor = sysfs_read(governor),
                       .root = root,
                       .kfd_id = NAN};
    free(governor);
    double vendor = probes->pci_folder ? sysfs_number(probes->pci_folder, "vendor") : NAN;
    if (text_equal(text_field(device, "type"), "cpu"))
        find_files(probes, root, CPU);
    else if (vendor == VENDOR_AMD || vendor == VENDOR_INTEL)
        find_files(probes, probes->pci_folder, vendor == VENDOR_AMD ? AMD : INTEL);
    if (vendor == VENDOR_AMD)
        probes->kfd_id = kfd_find(root, address);
    return probes;
}

void probes_close(Probes *probes) {
    for (size_t i = 0; i < probes->found.count; i++)
        texts_free(&probes->found.items[i].paths);
    free(probes->found.items);
    free(probes->pci_folder);
    free(probes->governor);
    free(probes);
}

/* The highest of the numbers that follow `marker`, or with "" the number at the start. */
static double number_after(const char *text, const char *marker) {
    double highest = NAN;
    for (char *end = NULL; text && (text = strstr(text, marker)); text = *marker ? text : NULL) {
        text += strlen(marker);
        double number = strtod(text, &end);
        highest = end > text ? fmax(highest, number) : highest;
    }
    return highest;
}

static double read_files(const Found *found) {
    Method method = found->probe->method;
    const char *marker = method == TOP_LEVEL  ? ": "
                         : method == AFTER_UE ? "ue: "
                         : method == AFTER_CE ? "ce: "
                                              : "";
    double highest = NAN, total = found->paths.count ? 0 : NAN;
    for (size_t i = 0; i < found->paths.count; i++) {
        char *text = sysfs_read(found->paths.items[i]);
        double number = number_after(text, marker);
        free(text);
        highest = fmax(highest, number);
        total += number;
    }
    if (method == AVERAGE)
        return total / (double)found->paths.count;
    return method == HIGHEST || method == THROTTLE_FLAG ? highest : total;
}

static void take(Found *found, double elapsed_s, json_t *sample) {
    const Probe *probe = found->probe;
    double value = read_files(found) * probe->scale;
    if (probe->method == RATE || probe->method == IDLE_RATE || probe->method == THROTTLE_COUNT) {
        double growth = value - found->earlier;
        found->earlier = value;
        value = growth >= 0 ? growth / elapsed_s : NAN; /* a counter may wrap */
    }
    /* A limit of 0 is none, and an idle time that has never grown is not being counted. */
    bool is_limit = text_equal(probe->name, "power_limit_w") || text_starts_with(probe->name, "max_");
    if (isnan(value) || (is_limit && value == 0) || (probe->method == IDLE_RATE && found->earlier == 0))
        return;
    if (probe->method == THROTTLE_FLAG || probe->method == THROTTLE_COUNT)
        sample_set_throttle(sample, probe->name, value > 0);
    else if (!json_object_get(sample, probe->name))
        sample_set(sample, probe->name, probe->method == IDLE_RATE ? fmax(0, 100 - value) : value);
}

void probes_sample(Probes *probes, double now_s, json_t *sample) {
    for (size_t i = 0; i < probes->found.count; i++)
        take(&probes->found.items[i], now_s - probes->earlier_s, sample);
    probes->earlier_s = now_s;
    /* Reading its sensors can keep a card from counting as idle. With its clock stopped it does no work. */
    if (sample_get(sample, "clock_mhz") == 0 && json_object_get(sample, "busy_percent"))
        sample_set(sample, "busy_percent", 0);
    if (probes->pci_folder)
        pcie_sample(probes->pci_folder, sample);
    if (!isnan(probes->kfd_id))
        sample_set(sample, "users", (double)kfd_count_users(probes->root, probes->kfd_id));
    if (probes->governor)
        json_object_set_new(sample, "governor", text_to_json(probes->governor));
}

void probes_describe(const Probes *probes, json_t *sample) {
    static const struct {
        const char *name, *file;
    } TEXTS[] = {{"firmware", "vbios_version"}, {"part_number", "product_number"}};
    for (size_t i = 0; probes->pci_folder && i < COUNT_OF(TEXTS); i++) {
        char *path = text_format("%s/%s", probes->pci_folder, TEXTS[i].file), *text = sysfs_read(path);
        sample_set_text(sample, TEXTS[i].name, text);
        free(text);
        free(path);
    }
}
