#include "server/http/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/text.h"

#define MAPPED_BYTES 12

static struct in6_addr mapped(struct in_addr four) {
    struct in6_addr six = {0};
    six.s6_addr[MAPPED_BYTES - 2] = six.s6_addr[MAPPED_BYTES - 1] = 0xff;
    memcpy(six.s6_addr + MAPPED_BYTES, &four, sizeof four);
    return six;
}

static bool parse(const char *text, struct in6_addr *address) {
    struct in_addr four;
    if (inet_pton(AF_INET, text, &four) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = mapped(four);
    return true;
}

bool address_add_networks(Networks *networks, const char *text, Error *error) {
    AUTO(Texts) items = {0};
    texts_add_items(&items, text);
    bool ok = true;
    for (size_t i = 0; ok && i < items.count; i++) {
        char *item = items.items[i];
        const char *start = strsep(&item, "/");
        long long most = strchr(start, ':') ? 128 : 32, bits = most;
        Network network;
        ok = parse(start, &network.start) && (!item || text_to_number(item, 0, most, &bits));
        network.bits = (unsigned)(bits + 128 - most);
        if (ok)
            list_add(networks, network);
    }
    return ok ||
           fail_invalid(error,
                        "expected an address such as 127.0.0.1 or a network such as 10.1.0.0/16, not '%s'",
                        text);
}

static bool is_among(const struct in6_addr *address, const Networks *networks) {
    for (size_t i = 0; i < networks->count; i++) {
        const Network *network = &networks->items[i];
        unsigned whole = network->bits / 8, rest = network->bits % 8;
        if (memcmp(address, &network->start, whole) == 0 &&
            (rest == 0 || (address->s6_addr[whole] ^ network->start.s6_addr[whole]) >> (8 - rest) == 0))
            return true;
    }
    return false;
}

static struct in6_addr address_of(const struct sockaddr *peer) {
    return peer->sa_family == AF_INET ? mapped(((const struct sockaddr_in *)peer)->sin_addr)
                                      : ((const struct sockaddr_in6 *)peer)->sin6_addr;
}

bool address_is_proxy(const struct sockaddr *peer, const Networks *proxies) {
    const struct in6_addr address = address_of(peer);
    return is_among(&address, proxies);
}

Address address_of_client(const struct sockaddr *peer, const char *forwarded_for, const Networks *proxies) {
    struct in6_addr client = address_of(peer);
    AUTO_FREE char *hops = text_format(",%s", forwarded_for ? forwarded_for : "");
    char *comma = NULL;
    for (struct in6_addr hop;
         is_among(&client, proxies) && (comma = strrchr(hops, ',')) && parse(text_trim(comma + 1), &hop);
         *comma = '\0')
        client = hop;
    Address address = {""};
    bool is_four = IN6_IS_ADDR_V4MAPPED(&client);
    inet_ntop(is_four ? AF_INET : AF_INET6, client.s6_addr + (is_four ? MAPPED_BYTES : 0), address.text,
              sizeof address.text);
    return address;
}
