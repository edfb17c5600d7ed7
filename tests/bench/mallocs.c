/* An uninstrumented program that mostly allocates, to time bare, under heaptrack and under
 * `record --allocs`. It builds trees by recursion, so its stacks are 5 to 20 frames deep and of a
 * few thousand shapes, and keeps the last few trees alive.
 *
 * usage: mallocs [THOUSANDS OF ALLOCATIONS] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

struct node {
    struct node **children;
    char *text;
    unsigned count;
};

static uint64_t allocations;

static unsigned random_below(unsigned bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 33) % bound;
}

static void *counted(void *block) {
    if (!block) abort();
    allocations++;
    return block;
}

static APART struct node *new_node(void) {
    return counted(calloc(1, sizeof(struct node)));
}

static APART struct node *parse_text(void) {
    struct node *node = new_node();
    node->text = counted(malloc(8 + random_below(120)));
    return node;
}

static APART void append(struct node *list, struct node *child) {
    if (list->count % 2 == 0)
        list->children = counted(realloc(list->children, (list->count + 2) * sizeof(void *)));
    list->children[list->count++] = child;
}

static struct node *parse_value(unsigned depth);

static APART struct node *parse_list(unsigned depth) {
    struct node *list = new_node();
    for (unsigned left = 1 + random_below(4); left; left--) append(list, parse_value(depth + 1));
    return list;
}

static APART struct node *parse_object(unsigned depth) {
    struct node *object = new_node();
    for (unsigned left = 1 + random_below(4); left; left--) {
        append(object, parse_text());
        append(object, parse_value(depth + 1));
    }
    return object;
}

static APART struct node *parse_value(unsigned depth) {
    unsigned kind = depth < 7 ? random_below(3) : 0;
    struct node *value = !kind ? parse_text() : kind == 1 ? parse_list(depth) : parse_object(depth);
    __asm__ volatile(""); /* so that those stay calls */
    return value;
}

static APART void release(struct node *node) {
    if (!node) return;
    for (unsigned i = 0; i < node->count; i++) release(node->children[i]);
    free(node->children);
    free(node->text);
    free(node);
}

int main(int count, char **words) {
    enum { KEPT = 64 };
    uint64_t wanted = (count > 1 ? strtoull(words[1], NULL, 10) : 5000) * 1000;
    struct node *trees[KEPT] = {0};
    for (size_t round = 0; allocations < wanted; round++) {
        release(trees[round % KEPT]);
        trees[round % KEPT] = parse_value(0);
    }
    for (size_t i = 0; i < KEPT; i++) release(trees[i]);
    printf("%llu allocations\n", (unsigned long long)allocations);
    return 0;
}
