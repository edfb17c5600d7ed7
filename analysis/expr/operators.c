/* Lua's operators: which kernel each one takes for its operands' types, and arithmetic itself. */
#include "analysis/expr/kernel.h"

#include <math.h>

static int64_t floor_modulo(int64_t a, int64_t b) {
    int64_t rest = a % b;
    return rest && (rest ^ b) < 0 ? rest + b : rest;
}

static double float_modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static int64_t shift_left(int64_t a, int64_t by) {
    if (by <= -64 || by >= 64) return 0;
    return (int64_t)(by < 0 ? (uint64_t)a >> -by : (uint64_t)a << by);
}

BINARY_OPERATION(add_integers, wrapping_add(a, b));
BINARY_OPERATION(subtract_integers, wrapping_subtract(a, b));
BINARY_OPERATION(multiply_integers, (int64_t)((uint64_t)a *(uint64_t)b));
BINARY_OPERATION(floor_divide_integers, b ? a / b - (a % b && (a ^ b) < 0) : NIL);
BINARY_OPERATION(modulo_integers, b ? floor_modulo(a, b) : NIL);
BINARY_OPERATION(and_bits, a &b);
BINARY_OPERATION(or_bits, a | b);
BINARY_OPERATION(xor_bits, a ^ b);
BINARY_OPERATION(shift_bits_left, shift_left(a, b));
BINARY_OPERATION(shift_bits_right, shift_left(a, -b));
BINARY_OPERATION(add_floats, float_value(bits_float(a) + bits_float(b)));
BINARY_OPERATION(subtract_floats, float_value(bits_float(a) - bits_float(b)));
BINARY_OPERATION(multiply_floats, float_value(bits_float(a) * bits_float(b)));
BINARY_OPERATION(divide_floats, float_value(bits_float(a) / bits_float(b)));
BINARY_OPERATION(floor_divide_floats, float_value(floor(bits_float(a) / bits_float(b))));
BINARY_OPERATION(modulo_floats, float_value(float_modulo(bits_float(a), bits_float(b))));
BINARY_OPERATION(power_floats, float_value(pow(bits_float(a), bits_float(b))));
UNARY_OPERATION(negate_integer, -a);
UNARY_OPERATION(negate_float, float_value(-bits_float(a)));
UNARY_OPERATION(invert_bits, ~a);
UNARY_OPERATION(integer_to_float, float_bits((double)a));

enum unit_rule { UNITS_ADD, UNITS_SUBTRACT, UNITS_MULTIPLY, UNITS_DIVIDE, UNITS_LEFT, UNITS_NONE };

static const struct arithmetic {
    const char *symbol;
    const struct operation *integers, *floats;
    enum unit_rule units;
} arithmetic[] = {
    {"+", &add_integers, &add_floats, UNITS_ADD},
    {"-", &subtract_integers, &subtract_floats, UNITS_SUBTRACT},
    {"*", &multiply_integers, &multiply_floats, UNITS_MULTIPLY},
    {"/", NULL, &divide_floats, UNITS_DIVIDE},
    {"//", &floor_divide_integers, &floor_divide_floats, UNITS_DIVIDE},
    {"%", &modulo_integers, &modulo_floats, UNITS_LEFT},
    {"^", NULL, &power_floats, UNITS_NONE},
    {"&", &and_bits, NULL, UNITS_LEFT},
    {"|", &or_bits, NULL, UNITS_LEFT},
    {"~", &xor_bits, NULL, UNITS_LEFT},
    {"<<", &shift_bits_left, NULL, UNITS_NONE},
    {">>", &shift_bits_right, NULL, UNITS_NONE},
};

static bool is_plain(const char *unit) {
    return !unit || unit_is(unit, UNIT_NUMBER) || unit_is(unit, UNIT_ID);
}

static const char *unit_of(enum unit_rule rule, const char *left, const char *right) {
    switch (rule) {
    case UNITS_SUBTRACT:
        if (unit_is(left, right) && unit_is(left, UNIT_MOMENT)) return UNIT_DURATION;
        if (unit_is(left, right) && unit_is(left, UNIT_ADDRESS)) return UNIT_BYTES;
        return left ? left : right;
    case UNITS_ADD: return left && !unit_is(right, UNIT_MOMENT) ? left : right;
    case UNITS_MULTIPLY: return is_plain(right) ? left : is_plain(left) ? right : NULL;
    case UNITS_DIVIDE: return is_plain(right) && !is_plain(left) ? left : NULL;
    case UNITS_LEFT: return left;
    default: return NULL;
    }
}

const struct expr *expr_to_float(struct builder *builder, const struct expr *expr) {
    if (!expr || expr->type != TYPE_INTEGER) return expr;
    if (expr_is_constant(expr) && expr->word != NIL)
        return expr_constant(
            builder, (struct value){TYPE_FLOAT, expr->unit, float_bits((double)expr->word)});
    return with_unit(expr_new(builder, &integer_to_float, TYPE_FLOAT, &expr, 1), expr->unit);
}

bool expr_unify(struct builder *builder, const struct expr **left, const struct expr **right) {
    if (!*left || !*right) return false;
    enum type a = (*left)->type, b = (*right)->type;
    if (a == b || a == TYPE_NIL || b == TYPE_NIL) return true;
    if (!is_number(a) || !is_number(b)) return false;
    *left = expr_to_float(builder, *left);
    *right = expr_to_float(builder, *right);
    return *left && *right;
}

/* Constants are worked out at once, so that `start > 2 * 1s` can skip chunks. */
static const struct expr *folded(struct builder *builder, const struct expr *expr) {
    const int64_t *words[2];
    for (size_t i = 0; expr && i < expr->argument_count; i++) {
        if (!expr_is_constant(expr->arguments[i])) return expr;
        words[i] = &expr->arguments[i]->word;
    }
    if (!expr) return NULL;
    struct value value = {expr->type, expr->unit, NIL};
    expr->operation->kernel(&(struct call){.arguments = words, .out = &value.word, .count = 1});
    return expr_constant(builder, value);
}

static const struct expr *calculate(struct builder *builder, const struct arithmetic *rule,
                                    const struct expr *left, const struct expr *right) {
    for (const struct expr *operand = left; operand; operand = operand == right ? NULL : right)
        if (!is_number(operand->type) && operand->type != TYPE_NIL)
            return REFUSE(
                builder, "'%s' needs numbers, not a %s%s", rule->symbol, type_name(operand->type),
                operand->type == TYPE_STRING && rule->units == UNITS_ADD ? "; '..' joins strings"
                                                                         : "");
    const char *unit = unit_of(rule->units, left->unit, right->unit);
    bool is_float = !rule->integers || left->type == TYPE_FLOAT || right->type == TYPE_FLOAT;
    if (is_float && !rule->floats) return REFUSE(builder, "'%s' needs integers", rule->symbol);
    if (is_float) {
        left = expr_to_float(builder, left);
        right = expr_to_float(builder, right);
    }
    return folded(builder,
                  with_unit(expr_new(builder, is_float ? rule->floats : rule->integers,
                                     is_float ? TYPE_FLOAT : TYPE_INTEGER, ARGUMENTS(left, right)),
                            unit));
}

const struct expr *expr_binary(struct builder *builder, const char *symbol, const struct expr *left,
                               const struct expr *right) {
    /* By the comparisons that make each true, less 1. */
    static const char *const comparisons[] = {"<", "==", "<=", ">", "~=", ">="};
    if (!left || !right) return NULL;
    for (size_t i = 0; i < COUNT_OF(arithmetic); i++)
        if (!strcmp(symbol, arithmetic[i].symbol))
            return calculate(builder, &arithmetic[i], left, right);
    for (unsigned i = 0; i < COUNT_OF(comparisons); i++)
        if (!strcmp(symbol, comparisons[i])) return expr_compare(builder, i + 1, left, right);
    if (!strcmp(symbol, "..")) return expr_concatenate(builder, left, right);
    return expr_logic(builder, !strcmp(symbol, "and"), left, right);
}

const struct expr *expr_unary(struct builder *builder, const char *symbol,
                              const struct expr *operand) {
    if (!operand) return NULL;
    if (!strcmp(symbol, "not")) return expr_not(builder, operand);
    if (!strcmp(symbol, "#")) return expr_length(builder, operand);
    bool is_minus = !strcmp(symbol, "-");
    if (operand->type == TYPE_NIL) return operand;
    if (operand->type != TYPE_INTEGER && !(is_minus && operand->type == TYPE_FLOAT))
        return REFUSE(builder, "'%s' can't be applied to a %s", symbol, type_name(operand->type));
    const struct operation *operation = !is_minus                     ? &invert_bits
                                        : operand->type == TYPE_FLOAT ? &negate_float
                                                                      : &negate_integer;
    return folded(builder, with_unit(expr_new(builder, operation, operand->type, &operand, 1),
                                     operand->unit));
}
