/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage: ucx-save FILE
 *
 * Writes what UCX prints about a configuration, a context and an endpoint to itself: first with
 * default settings, and then with TCP alone and a chosen rendezvous scheme. A form feed lies
 * between the two. Only the loopback device is used.
 */
#include <stdio.h>
#include <stdlib.h>
#include <ucp/api/ucp.h>

static void require(ucs_status_t status)
{
    if (status != UCS_OK) {
        fprintf(stderr, "ucx-save: %s\n", ucs_status_string(status));
        exit(EXIT_FAILURE);
    }
}

static void print_all(FILE *file, const char *transports, const char *scheme)
{
    ucp_config_t *config;
    require(ucp_config_read("PARTIX", NULL, &config));
    require(ucp_config_modify(config, "NET_DEVICES", "lo"));
    require(ucp_config_modify(config, "TLS", transports));
    require(ucp_config_modify(config, "RNDV_SCHEME", scheme));
    ucp_config_print(config, file, NULL, UCS_CONFIG_PRINT_CONFIG);

    ucp_context_h context;
    ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                             .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    require(ucp_init(&features, config, &context));
    ucp_config_release(config);
    ucp_context_print_info(context, file);

    ucp_worker_h worker;
    ucp_address_t *address;
    size_t size;
    ucp_ep_h endpoint;
    require(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker));
    require(ucp_worker_get_address(worker, &address, &size));
    ucp_ep_params_t peer = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    require(ucp_ep_create(worker, &peer, &endpoint));
    ucp_ep_print_info(endpoint, file);
    ucp_worker_release_address(worker, address);
    ucp_worker_destroy(worker);
    ucp_cleanup(context);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!file) {
        fputs("usage: ucx-save FILE\n", stderr);
        return EXIT_FAILURE;
    }
    print_all(file, "all", "auto");
    fputs("\f\n", file);
    print_all(file, "tcp", "get_zcopy");
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
