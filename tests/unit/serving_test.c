#include <arpa/inet.h>

#include "server/http/address.h"
#include "server/http/limiter.h"
#include "server/threads/gate.h"
#include "tests/unit/unit.h"

TEST(a_limiter_allows_a_burst_and_then_its_rate_for_each_name) {
    Limiter *limiter = limiter_create((Rate){3, 0.5});
    for (int i = 0; i < 3; i++)
        assert_near(limiter_spend(limiter, "a", 100), 0, 0);
    assert_near(limiter_spend(limiter, "a", 100), 2, 0);
    assert_near(limiter_spend(limiter, "b", 100), 0, 0);
    assert_near(limiter_wait_s(limiter, "a", 101.5), 0.5, 0); /* a refusal costs nothing */
    assert_near(limiter_spend(limiter, "a", 102), 0, 0);
    for (int i = 0; i < 3; i++)
        assert_near(limiter_spend(limiter, "a", 9999), 0, 0);
    assert_near(limiter_spend(limiter, "a", 9999), 2, 0);
    limiter_destroy(limiter);
}

TEST(a_gate_admits_what_fits_and_one_at_a_time_while_narrowed) {
    Gate *gate = gate_create(10);
    assert_true(gate_enter(gate, 99, 0));
    assert_false(gate_enter(gate, 1, 0));
    gate_leave(gate, 99);
    assert_true(gate_enter(gate, 6, 0));
    assert_false(gate_enter(gate, 5, 0));
    gate_narrow(gate);
    assert_false(gate_enter(gate, 4, 0));
    gate_widen(gate);
    assert_true(gate_enter(gate, 4, 0));
    GateCounts counts = gate_count(gate);
    assert_true(counts.inside == 2 && counts.waiting == 0 && counts.admitted == 3);
    gate_destroy(gate);
}

TEST(the_client_is_the_last_hop_that_is_no_trusted_proxy) {
    static const char *const CASES[][3] = {
        {"10.1.0.1", "198.51.100.1, 192.0.2.7, 10.1.15.255", "192.0.2.7"},
        {"10.1.16.0", "192.0.2.7", "10.1.16.0"},
        {"10.1.0.1", "2001:db8::2,fd00::5", "2001:db8::2"},
        {"10.1.0.1", "192.0.2.7, unknown", "10.1.0.1"},
        {"10.1.0.1", NULL, "10.1.0.1"},
    };
    Networks proxies = {0};
    Error error;
    assert_true(address_add_networks(&proxies, "10.1.0.0/20, fd00::/8", &error));
    assert_false(address_add_networks(&proxies, "10.1.0.0/33", &error));
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct sockaddr_in peer = {.sin_family = AF_INET};
        inet_pton(AF_INET, CASES[i][0], &peer.sin_addr);
        Address client = address_of_client((struct sockaddr *)&peer, CASES[i][1], &proxies);
        assert_string_equal(client.text, CASES[i][2]);
    }
    free(proxies.items);
}
