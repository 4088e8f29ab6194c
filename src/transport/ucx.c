/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/ucx.h"

#include "base/util.h"
#include "transport/ucx_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucm/api/ucm.h>

#define asm __asm__ /* UCX's header is written in GNU C */
#include <ucs/debug/log_def.h>

#define TCP_SEGMENT "260k" /* TCP_MESSAGE_MOST and its headers */

static ucp_context_h context;
static bool all_transports; /* the user has not chosen any */

static void print_config(void *config, FILE *stream)
{
    ucp_config_print(config, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
}

static void print_context(void *subject, FILE *stream)
{
    ucp_context_print_info(subject, stream);
}

static void print_endpoint(void *endpoint, FILE *stream)
{
    ucp_ep_print_info(endpoint, stream);
}

/* Whether what UCX prints about a configuration, context or endpoint shows the fact. */
static bool prints(void (*print)(void *, FILE *), void *subject, enum ucx_fact fact)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return false;
    print(subject, stream);
    (void)fclose(stream);
    bool found = text && ucx_text_shows(text, fact);
    free(text);
    return found;
}

static bool context_has(enum ucx_fact fact)
{
    return prints(print_context, context, fact);
}

bool ucx_goes_by_tcp(ucp_ep_h endpoint)
{
    return prints(print_endpoint, endpoint, UCX_SENDS_BY_TCP);
}

static _Thread_local bool muted;

static ucs_log_func_rc_t filter_log(const char *file, unsigned line, const char *function,
                                    ucs_log_level_t level, const ucs_log_component_config_t *part,
                                    const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)part, (void)format, (void)arguments;
    return muted && level == UCS_LOG_LEVEL_ERROR ? UCS_LOG_FUNC_RC_STOP : UCS_LOG_FUNC_RC_CONTINUE;
}

void ucx_mute(bool mute)
{
    muted = mute;
    if (mute)
        ucs_log_push_handler(filter_log);
    else
        ucs_log_pop_handler();
}

static bool ucx_is_at_least(unsigned wanted_minor)
{
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    return major > 1 || minor >= wanted_minor;
}

static bool shares_memory(void)
{
    return all_transports || context_has(UCX_HAS_SHARED_MEMORY);
}

/* Whether to make rendezvous transfers puts. Over TCP, only a put lands straight in the receive
 * buffer, and UCX does not choose it. The setting covers the whole context, so it is left alone
 * where there is a transport that does better with gets. */
static bool rendezvous_should_put(ucp_config_t *config, bool several_hosts)
{
    return (several_hosts || !shares_memory()) && !context_has(UCX_HAS_RDMA_OR_GPU) &&
           prints(print_config, config, UCX_RNDV_SCHEME_AUTO);
}

static ucs_status_t set_for_tcp(ucp_config_t *config, const char *name, const char *value)
{
    /* Since 1.17, a transport's settings go by their prefixed names. */
    return ucp_config_modify(config, name + (ucx_is_at_least(17) ? 0 : strlen("TCP_")), value);
}

static ucs_status_t tune_tcp(ucp_config_t *config)
{
    /* A blocking connect() to a host that is cut off would hold the engine's lock for minutes. */
    ucs_status_t status =
        getenv("UCX_TCP_CONN_NB") ? UCS_OK : set_for_tcp(config, "TCP_CONN_NB", "y");
    /* By default UCX cuts messages into segments of 8 KiB, and pays a system call for each. */
    if (status != UCS_OK || getenv("UCX_TCP_TX_SEG_SIZE") || getenv("UCX_TCP_RX_SEG_SIZE"))
        return status;
    status = set_for_tcp(config, "TCP_TX_SEG_SIZE", TCP_SEGMENT);
    return status != UCS_OK ? status : set_for_tcp(config, "TCP_RX_SEG_SIZE", TCP_SEGMENT);
}

struct unmap_probe {
    void *page;
    bool heard;
};

static void on_unmap(ucm_event_type_t type, ucm_event_t *event, void *state)
{
    (void)type;
    struct unmap_probe *probe = state;
    if (event->vm_unmapped.address == probe->page)
        probe->heard = true;
}

/* A registration cache is right only if UCX hears of each munmap. Open MPI tells UCX that it will
 * pass those calls on, and then does so only if it uses UCX itself. */
static bool hears_of_munmap(void)
{
    struct unmap_probe probe = {mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                false};
    if (probe.page == MAP_FAILED)
        return false;
    ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED | UCM_EVENT_FLAG_NO_INSTALL, 0, on_unmap, &probe);
    munmap(probe.page, 1);
    ucm_unset_event_handler(UCM_EVENT_VM_UNMAPPED, on_unmap, &probe);
    return probe.heard;
}

/* A context has one cache. Before UCX 1.15, InfiniBand's and KNEM's drivers had their own too. */
static ucs_status_t turn_caches_off(ucp_config_t *config)
{
    ucs_status_t status = ucp_config_modify(config, "RCACHE_ENABLE", "n");
    if (status != UCS_OK || ucx_is_at_least(15))
        return status;
    if (context_has(UCX_HAS_INFINIBAND))
        status = ucp_config_modify(config, "REG_METHODS", "direct");
    if (status == UCS_OK && context_has(UCX_HAS_KNEM))
        status = ucp_config_modify(config, "RCACHE", "n");
    return status;
}

/* UCX's POSIX segments are files of some MiB. The kernel kills a process that exceeds its limit. */
static bool may_make_segments(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= 16 * MIB;
}

static ucs_status_t open_context(bool several_hosts, bool with_segments)
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read("PARTIX", NULL, &config);
    if (status != UCS_OK)
        return status;
    /* UCX's System V segments are open to the user's group; its POSIX ones are not. */
    all_transports = prints(print_config, config, UCX_TLS_IS_ALL);
    if (all_transports)
        status = ucp_config_modify(config, "TLS", with_segments ? "^sysv" : "^sysv,posix");
    ucp_params_t parameters = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                               .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    if (status == UCS_OK)
        status = ucp_init(&parameters, config, &context);
    /* This first context only tells which transports there are: UCX warns of a setting for a
     * transport that it lacks. */
    bool has_tcp = status == UCS_OK && context_has(UCX_HAS_TCP);
    if (status == UCS_OK && !hears_of_munmap())
        status = turn_caches_off(config);
    if (status == UCS_OK && has_tcp)
        status = tune_tcp(config);
    if (status == UCS_OK && has_tcp && rendezvous_should_put(config, several_hosts))
        status = ucp_config_modify(config, "RNDV_SCHEME", "put_zcopy");
    /* Shared memory carries only control messages. UCX would clear 4 MiB of buffers for them; one
     * chunk need only fill its queue, which has 64 places in 1.13 and up to 256 later. */
    if (status == UCS_OK && context_has(UCX_HAS_POSIX))
        status = ucp_config_modify(config, "MM_RX_BUFS_GROW", ucx_is_at_least(14) ? "288" : "96");
    ucx_close(NULL);
    if (status == UCS_OK)
        status = ucp_init(&parameters, config, &context);
    ucp_config_release(config);
    return status;
}

static ucs_status_t open_worker(bool several_hosts, bool with_segments, ucp_worker_h *worker)
{
    ucp_worker_params_t parameters = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                      .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucs_status_t status = open_context(several_hosts, with_segments);
    return status != UCS_OK ? status : ucp_worker_create(context, &parameters, worker);
}

ucs_status_t ucx_open(bool several_hosts, ucp_worker_h *worker, struct ucx_traits *traits)
{
    ucs_status_t status = open_worker(several_hosts, may_make_segments(), worker);
    /* Older versions make no worker if /dev/shm lacks room for its segments. */
    if (status != UCS_OK && context && all_transports) {
        ucx_close(NULL);
        status = open_worker(several_hosts, false, worker);
    }
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    if (status == UCS_OK)
        status = ucp_context_query(context, &attributes);
    if (status != UCS_OK)
        return status;
    /* Before 1.19, UCX needs the buffer's CUDA context to be current on whichever thread polls. */
    traits->moves_cuda =
        (attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA)) && ucx_is_at_least(19);
    traits->unsignalled = context_has(UCX_HAS_UNSIGNALLED);
    traits->fast_network = context_has(UCX_HAS_FAST_NETWORK);
    traits->shares_memory = shares_memory();
    return UCS_OK;
}

void ucx_close(ucp_worker_h worker)
{
    if (worker)
        ucp_worker_destroy(worker);
    if (context)
        ucp_cleanup(context);
    context = NULL;
}
