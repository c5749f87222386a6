#include "tests/unit/unit.h"

#include "agent/worker/opencl/identity.h"

TEST(one_cpu_has_one_uid_and_model_under_every_runtime) {
    static const char *const NAMES[] = {"pthread-haswell-AMD EPYC", "cpu-skylake-avx512-AMD EPYC",
                                        "AMD EPYC"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_text(identity_uid(&(Clues){true, NAMES[i], "", "", "", ""}), "cpu");
        assert_text(identity_model(&(Clues){true, NAMES[i], "", "", "", ""}), "AMD EPYC");
        assert_text(identity_model(&(Clues){true, NAMES[i], "", "AMD EPYC 9654", "", ""}), "AMD EPYC 9654");
    }
}

TEST(an_arm_cpu_loses_only_the_runtimes_prefix) {
    assert_text(identity_model(&(Clues){true, "pthread-cortex-a72", "", "", "", ""}), "cortex-a72");
}

TEST(a_gpu_is_known_by_its_uuid_then_its_address_then_its_model) {
    assert_text(identity_uid(&(Clues){false, "NVIDIA H200", "", "", "cf28", "0000:00:06.0"}), "GPU-cf28");
    assert_text(identity_uid(&(Clues){false, "Arc A770", "", "", "", "0000:03:00.0"}), "pci-0000:03:00.0");
    assert_text(identity_uid(&(Clues){false, "Mali G52", "", "Cortex", "", ""}), "mali-g52");
}

TEST(an_amd_gpu_goes_by_its_board_name) {
    assert_text(identity_model(&(Clues){false, "gfx90a", "AMD Instinct MI250X", "", "", ""}),
                "AMD Instinct MI250X");
}
