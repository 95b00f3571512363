/* A fill-reducing symmetric order by Markowitz's rule, and the fill-in that it leaves. The time is proportional to the
 * multiply-adds of one factorisation, however long the rows of a few very reactive species are. */
#include "lu/lu.h"

#include <stdlib.h>

enum { WORD_BITS = 64, FIRST_SET_BITS = 10, TIE_BITS = 8, MAX_TIE = (1 << TIE_BITS) - 1 };
#define ELIMINATED (~0ULL)
#define WAITING (1ULL << 63)

/* The entries so far: a matrix of bits whose words are hashed. */
struct entry_set {
    struct word {
        u64 key, bits; /* key 0 is free */
    } *words;
    u32 size_bits, used;
};

struct node {
    u32 first_in_row, first_in_column;
    u32 in_row, in_column; /* entries whose other node is not yet eliminated */
    u32 level;             /* the longest chain of pivots that this one depends on */
    u32 terms;             /* in the sum that gives its pivot */
    bool has_diagonal;
    bool waiting; /* for another pivot to fill its missing diagonal entry */
    u64 cost;
};

struct graph {
    u32 rows, capacity;
    struct node *nodes;
    u32 *winners;        /* a tournament: the cheapest node below each place, with the leaves from `rows` on */
    u32 *above, *beside; /* the rows in the current pivot's column, and the columns in its row */
    struct entry_set set;
    struct lu_elimination *result;
};

static u64 key_of(u32 row, u32 column) { return (u64)(row + 1) << 32 | column / WORD_BITS; }

static struct word *word_of(const struct entry_set *set, u64 key) {
    const u64 golden_ratio = 0x9e3779b97f4a7c15, mask = (1ULL << set->size_bits) - 1;
    u64 at = (key ^ key >> 17) * golden_ratio >> (WORD_BITS - set->size_bits);
    while (set->words[at].key && set->words[at].key != key) at = (at + 1) & mask;
    return &set->words[at];
}

static bool has_entry(const struct entry_set *set, u32 row, u32 column) {
    return word_of(set, key_of(row, column))->bits >> column % WORD_BITS & 1;
}

static cprim_status resize_set(struct entry_set *set, u32 size_bits) {
    const struct entry_set grown = {calloc(1ULL << size_bits, sizeof *set->words), size_bits, set->used};
    if (!grown.words) return NO_MEMORY_TO_ANALYSE;
    for (u64 at = 0; set->words && at < 1ULL << set->size_bits; at++)
        if (set->words[at].key) *word_of(&grown, set->words[at].key) = set->words[at];
    free(set->words);
    *set = grown;
    return CPRIM_OK;
}

static cprim_status make_room(struct graph *graph) {
    struct lu_elimination *const result = graph->result;
    if (graph->rows + result->entry_count >= CPRIM_LU_MAX_FACTOR_SIZE)
        return FAIL(CPRIM_UNSUPPORTED, "the pattern's fill-in gives its factors more than the limit of %d entries",
                    CPRIM_LU_MAX_FACTOR_SIZE);
    if (2 * graph->set.used >= 1U << graph->set.size_bits) TRY(resize_set(&graph->set, graph->set.size_bits + 1));
    if (result->entry_count < graph->capacity) return CPRIM_OK;
    graph->capacity = 2 * graph->capacity + graph->rows;
    struct lu_entry *const grown = realloc(result->entries, graph->capacity * sizeof *grown);
    if (!grown) return NO_MEMORY_TO_ANALYSE;
    result->entries = grown;
    return CPRIM_OK;
}

static cprim_status add_entry(struct graph *graph, u32 row, u32 column) {
    struct node *const from = &graph->nodes[row], *const to = &graph->nodes[column];
    TRY(make_room(graph));
    struct word *const word = word_of(&graph->set, key_of(row, column));
    graph->set.used += !word->key;
    *word = (struct word){key_of(row, column), word->bits | 1ULL << column % WORD_BITS};
    const u32 added = graph->result->entry_count++;
    graph->result->entries[added] = (struct lu_entry){row, column, from->first_in_row, to->first_in_column};
    from->first_in_row = to->first_in_column = added;
    from->in_row++;
    to->in_column++;
    return CPRIM_OK;
}

/* Of equals, a pivot with a long sum goes last: little else can run while its terms are added one by one. */
static u64 cost_of(const struct node *node) {
    const u64 weighted = (u64)node->in_row * node->in_column * min_u32(LU_BASE_WEIGHT + node->level, LU_MAX_WEIGHT);
    const u64 tie = min_u32(node->level, MAX_TIE) << TIE_BITS | min_u32(node->terms, MAX_TIE);
    return (node->waiting && !node->terms ? WAITING : 0) | weighted << 2 * TIE_BITS | tie;
}

static void play_match(const struct graph *graph, u32 place) {
    const u32 a = graph->winners[2 * place], b = graph->winners[2 * place + 1];
    const u64 a_cost = graph->nodes[a].cost, b_cost = graph->nodes[b].cost;
    graph->winners[place] = a_cost < b_cost || (a_cost == b_cost && a < b) ? a : b;
}

static void set_cost(const struct graph *graph, u32 node, u64 cost) {
    graph->nodes[node].cost = cost;
    for (u32 place = (graph->rows + node) / 2; place; place /= 2) play_match(graph, place);
}

static cprim_status read_pattern(struct graph *graph, const struct lu_csr *csr) {
    TRY(resize_set(&graph->set, FIRST_SET_BITS));
    struct node *const nodes = graph->nodes;
    for (u32 row = 0; row < csr->rows; row++) nodes[row].first_in_row = nodes[row].first_in_column = NO_INDEX;
    for (u32 row = 0; row < csr->rows; row++)
        for (u32 at = csr->indptr[row]; at < csr->indptr[row + 1]; at++) {
            if (csr->indices[at] != row) TRY(add_entry(graph, row, csr->indices[at]));
            nodes[row].has_diagonal |= csr->indices[at] == row;
        }
    for (u32 row = 0; row < csr->rows; row++) {
        for (u32 at = csr->indptr[row]; at < csr->indptr[row + 1] && !nodes[row].has_diagonal; at++)
            nodes[row].waiting |= nodes[csr->indices[at]].has_diagonal && has_entry(&graph->set, csr->indices[at], row);
        nodes[row].cost = cost_of(&nodes[row]);
        graph->winners[csr->rows + row] = row;
    }
    for (u32 place = csr->rows; place-- > 1;) play_match(graph, place);
    return CPRIM_OK;
}

static void list_neighbours(const struct graph *graph, const struct node *pivot) {
    const struct lu_entry *const entries = graph->result->entries;
    for (u32 at = pivot->first_in_column, count = 0; at != NO_INDEX; at = entries[at].next_in_column)
        if (graph->nodes[entries[at].row].cost != ELIMINATED) graph->above[count++] = entries[at].row;
    for (u32 at = pivot->first_in_row, count = 0; at != NO_INDEX; at = entries[at].next_in_row)
        if (graph->nodes[entries[at].column].cost != ELIMINATED) graph->beside[count++] = entries[at].column;
}

static void follow(const struct graph *graph, u32 neighbour, const struct node *pivot) {
    struct node *const node = &graph->nodes[neighbour];
    node->level = max_u32(node->level, pivot->level + 1);
    set_cost(graph, neighbour, cost_of(node));
}

static cprim_status eliminate_cheapest(struct graph *graph) {
    const struct node *const pivot = &graph->nodes[graph->winners[1]];
    set_cost(graph, graph->winners[1], ELIMINATED);
    graph->result->multiply_adds += (u64)pivot->in_row * pivot->in_column;
    if (graph->result->multiply_adds > CPRIM_LU_MAX_MULTIPLY_ADDS)
        return FAIL(CPRIM_UNSUPPORTED,
                    "the pattern's fill-in makes one factorisation take more than the limit of %d "
                    "multiply-adds",
                    CPRIM_LU_MAX_MULTIPLY_ADDS);

    list_neighbours(graph, pivot);
    for (const u32 *row = graph->above; row < graph->above + pivot->in_column; row++) {
        graph->nodes[*row].in_row--;
        for (const u32 *column = graph->beside; column < graph->beside + pivot->in_row; column++) {
            if (*row == *column)
                graph->nodes[*row].terms++;
            else if (!has_entry(&graph->set, *row, *column))
                TRY(add_entry(graph, *row, *column));
        }
    }
    for (u32 at = 0; at < pivot->in_row; at++) {
        graph->nodes[graph->beside[at]].in_column--;
        follow(graph, graph->beside[at], pivot);
    }
    for (u32 at = 0; at < pivot->in_column; at++) follow(graph, graph->above[at], pivot);
    return CPRIM_OK;
}

/* Pivots of one level do not touch each other, so taking level after level gives the same factors. Sums then find
 * their terms in the order in which those become known. */
static void order_by_level(const struct graph *graph) {
    u32 *const starts = graph->winners;
    for (u32 level = 0; level <= graph->rows; level++) starts[level] = 0;
    for (u32 row = 0; row < graph->rows; row++) starts[graph->nodes[row].level + 1]++;
    for (u32 level = 0; level < graph->rows; level++) starts[level + 1] += starts[level];
    for (u32 row = 0; row < graph->rows; row++) graph->result->row_of_pivot[starts[graph->nodes[row].level]++] = row;
}

static cprim_status eliminate_all(struct graph *graph, const struct lu_csr *csr) {
    if (!graph->nodes || !graph->winners || !graph->result->row_of_pivot) return NO_MEMORY_TO_ANALYSE;
    graph->above = graph->winners + 2 * csr->rows;
    graph->beside = graph->above + csr->rows;
    TRY(read_pattern(graph, csr));
    for (u32 pivot = 0; pivot < csr->rows; pivot++) TRY(eliminate_cheapest(graph));
    order_by_level(graph);
    return CPRIM_OK;
}

cprim_status cprim_lu_eliminate(const struct lu_csr *csr, struct lu_elimination *elimination) {
    const size_t room = csr->rows + 1;
    *elimination = (struct lu_elimination){.row_of_pivot = calloc(room, sizeof(u32))};
    struct graph graph = {.rows = csr->rows,
                          .nodes = calloc(room, sizeof *graph.nodes),
                          .winners = calloc(4 * room, sizeof(u32)),
                          .result = elimination};
    const cprim_status status = eliminate_all(&graph, csr);
    free(graph.nodes);
    free(graph.winners);
    free(graph.set.words);
    return status;
}
