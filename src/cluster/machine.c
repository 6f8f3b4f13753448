/* What the job runs on. */
#include "cluster/machine.h"

#include <omp.h>
#include <stdlib.h>
#include <strings.h>

#include "base/cpus.h"
#include "base/number.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "cluster/topology.h"

/* Collective. */
static status agree_on_kernels(machine *m, communicator *ranks, isa wanted)
{
    double runs[8] = {0};
    size_t count = 0;
    for (; kernel_tables[count]; count++)
        runs[count] = kernels_can_run(kernel_tables[count]) &&
                      (wanted == ISA_AUTO || kernel_tables[count]->isa == wanted);
    size_t mine = 0;
    while (mine < count && runs[mine] == 0)
        mine++;
    if (mine == count)
        return REFUSE("--isa %s needs instructions that %s lacks; --isa auto takes the best there "
                      "is",
                      isa_names[wanted], ranks->size > 1 ? "some rank's CPU" : "this CPU");
    TRY(communicator_least(ranks, runs, count));
    for (size_t i = 0; i < count; i++)
        if (runs[i] > 0) {
            m->kernels = kernel_tables[i];
            return STATUS_OK;
        }
    return REFUSE("no instruction set suits every rank: give them all the same --isa");
}

/* What a rank tells the others on its node. */
typedef struct {
    size_t rank;
    cpu_set_t cpus; /* that it may use */
    cpu_set_t
        inherited; /* those that it began with, if OMP_PLACES names fewer and they are known */
} claim;

static claim make_claim(size_t rank, const cpu_set_t *granted)
{
    claim c = {.rank = rank};
    cpus_allowed(&c.cpus);
    bool began_unbound = omp_get_num_places() > 0 && CPU_COUNT(granted) == omp_get_num_procs();
    c.inherited = began_unbound ? *granted : c.cpus;
    return c;
}

/* The ranks on this node. */
typedef struct {
    topology topology;
    cpu_set_t *allowed; /* one for each */
    size_t ranks, own;
    cpu_set_t used; /* by any */
} node;

/* Finds the CPUs that each rank may use. Where OMP_PLACES has fewer cores than there are ranks to
 * share them, those ranks get the CPUs that they began with instead. */
static void weigh_claims(node *n, const claim *claims, size_t own_rank)
{
    cpu_set_t known = {0};
    for (const claim *c = claims; c < claims + n->ranks; c++) {
        CPU_OR(&n->used, &n->used, &c->cpus);
        CPU_OR(&known, &known, &c->inherited);
    }
    CPU_OR(&known, &known, &n->used);
    topology_read(&n->topology, CPU_FOLDER, &known);
    for (size_t i = 0; i < n->ranks; i++) {
        size_t sharers = 0;
        for (const claim *c = claims; c < claims + n->ranks; c++)
            sharers += CPU_EQUAL(&c->cpus, &claims[i].cpus) != 0;
        bool is_cramped = topology_count_cores(&n->topology, &claims[i].cpus) < sharers;
        n->allowed[i] = is_cramped ? claims[i].inherited : claims[i].cpus;
        CPU_OR(&n->used, &n->used, &n->allowed[i]);
        n->own = claims[i].rank == own_rank ? i : n->own;
    }
}

static void count_threads(machine *m, const node *n, const cpu_set_t *share,
                          const cpu_set_t *granted)
{
    size_t quota = cpus_quota(), bound = topology_count_cores(&n->topology, &n->used);
    size_t cores = size_min(cpus_count_cores(granted), quota);
    /* A share that other ranks use too is worth one thread. */
    size_t own = size_min(topology_count_cores(&n->topology, share),
                          bound < n->ranks ? 1 : quota / n->ranks);
    double per_task =
        number_from_environment("SLURM_CPUS_PER_TASK", 0); /* not every site enforces it */
    own = per_task >= 1 && per_task < (double)own ? (size_t)per_task : size_max(own, 1);
    m->threads = getenv("OMP_NUM_THREADS") ? cpus_default_threads() : own;
    m->cpus = (size_t)CPU_COUNT(share);
    m->cores_per_rank = cores / n->ranks;
    m->idle_cores = cores > bound && m->cores_per_rank > own ? cores - bound : 0;
}

/* OpenMP's own binding would put every rank's first thread on the first place, so the seating
 * replaces it. Asking for one still means that threads never roam, and OMP_PROC_BIND=false that
 * they are never moved. */
static status seat_threads(machine *m, const node *n, const cpu_set_t *share)
{
    const char *binding = getenv("OMP_PROC_BIND");
    bool is_refused = binding && strcasecmp(binding, "false") == 0;
    if (pinning_seating() || omp_in_parallel())
        return STATUS_OK;
    seating *s = m->seating = calloc(1, sizeof *s);
    if (!s)
        return FAIL("out of memory");
    s->roaming = n->allowed[n->own];
    s->share = is_refused ? s->roaming : *share;
    s->never_roams = omp_get_proc_bind() != omp_proc_bind_false;
    /* Any threads that are started from now on inherit the share, and must be given back more. */
    s->largest_team = CPU_EQUAL(&s->share, &s->roaming) ? 1 : m->threads;
    if (!is_refused)
        topology_seat(&n->topology, s, sched_getcpu());
    threads_seat(s);
    return STATUS_OK;
}

/* Collective. */
static status share_cores(machine *m, communicator *ranks, pool *scratch)
{
    cpu_set_t granted;
    cpus_granted(&granted);
    claim mine = make_claim(ranks->rank, &granted);
    byte_buffer claims;
    TRY(communicator_join_on_node(ranks, scratch, &mine, sizeof mine, &claims));
    node n = {.ranks = ranks->node_size};
    TRY(ALLOCATE(scratch, n.allowed, n.ranks));
    weigh_claims(&n, (const claim *)(const void *)claims.bytes, ranks->rank);
    cpu_set_t share = topology_share(&n.topology, n.allowed, n.ranks, n.own);
    count_threads(m, &n, &share, &granted);
    return seat_threads(m, &n, &share);
}

status machine_inspect(machine *m, communicator *ranks, isa wanted)
{
    *m = (machine){.node_ranks = ranks->node_size,
                   .node_memory = cpus_memory(),
                   .is_under_open_mpi = getenv("OMPI_COMM_WORLD_SIZE") != NULL};
    TRY(agree_on_kernels(m, ranks, wanted));
    pool scratch = {0};
    status s = share_cores(m, ranks, &scratch);
    pool_free(&scratch);
    return s;
}

void machine_leave(machine *m)
{
    if (m->seating)
        threads_unseat();
    free(m->seating);
    m->seating = NULL;
}
