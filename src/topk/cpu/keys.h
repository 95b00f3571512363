/* The order of simt/key.h for a vector of items, as signed keys. One formula serves every type and direction, so that
 * no loop is compiled more than once per width. */
#ifndef CPRIM_TOPK_CPU_KEYS_H
#define CPRIM_TOPK_CPU_KEYS_H

#include "topk/cpu/lanes.h"

/* key = (item < mirror_below ? mirror - item : min(item & size_mask, nan)) ^ flip */
struct key_rule {
    lanes_t mirror_below, mirror, size_mask, nan, flip;
};

static struct key_rule key_rule_of(struct order order) {
    struct key_rule rule = {splat(LANE_MIN), splat(0), splat(-1), splat(LANE_MAX), splat(order.smallest ? -1 : 0)};
    if (order.infinity) {
        rule.size_mask = splat((lane_t)(SIGN_BIT - 1));
        rule.nan = splat((lane_t)order.infinity + 1);
        rule.mirror = splat(sign_extended(SIGN_BIT));
        if (!order.magnitude) rule.mirror_below = rule.mirror + rule.nan;
    } else if (!order.is_signed || order.magnitude) {
        if (order.is_signed) rule.mirror_below = splat(0);
        rule.size_mask = splat((lane_t)ITEM_MASK);
        rule.flip ^= LANE_MIN; /* these may need a lane's sign bit */
    }
    return rule;
}

HOT lanes_t keys_of(lanes_t items, const struct key_rule *rule) {
    const lanes_t mirrored = (lanes_t)((unsigned_lanes_t)rule->mirror - (unsigned_lanes_t)items);
    return if_greater(rule->mirror_below, items, mirrored, lesser(items & rule->size_mask, rule->nan)) ^ rule->flip;
}

HOT lanes_t load_keys(const item_t *items, const struct key_rule *rule) { return keys_of(load_items(items), rule); }

#endif
