/* cprim.SparseLU's calls: shapes and types become cprim_lu_args. */
#include "lu.h"

#include "results.h"
#include "scalars.h"

#include <cprim/lu.h>

static const char capsule_name[] = "cprim_lu";

static void destroy(PyObject *capsule) { cprim_lu_destroy(PyCapsule_GetPointer(capsule, capsule_name)); }

/* The caller has checked that `indices` is as long as `indptr` says. */
PyObject *python_lu_analyse(PyObject *, PyObject *arguments) {
    int device = 0, base = 0;
    PyObject *indptr = nullptr, *indices = nullptr;
    REQUIRE(PyArg_ParseTuple(arguments, "iSSi", &device, &indptr, &indices, &base));
    const cprim_lu_pattern pattern = {.rows = PyBytes_Size(indptr) / (Py_ssize_t)sizeof(int64_t) - 1,
                                      .indptr.i64 = (const int64_t *)PyBytes_AsString(indptr),
                                      .indices.i64 = (const int64_t *)PyBytes_AsString(indices),
                                      .base = base};
    cprim_context *const context = context_of(device);
    REQUIRE(context);
    cprim_lu *lu = nullptr;
    PyThreadState *const thread = PyEval_SaveThread();
    const cprim_status status = cprim_lu_analyse(context, &pattern, &lu);
    PyEval_RestoreThread(thread);
    REQUIRE(status_ok(status));

    PyObject *const slots = PyBytes_FromStringAndSize(nullptr, PyBytes_Size(indices));
    PyObject *const capsule = slots ? PyCapsule_New(lu, capsule_name, destroy) : nullptr;
    if (capsule)
        cprim_lu_slots(lu, (int64_t *)PyBytes_AsString(slots));
    else
        cprim_lu_destroy(lu);
    return Py_BuildValue("NLN", capsule, (long long)cprim_lu_factor_size(lu), slots);
}

/* Those of a solve end before VALUES, and have the factors' `info` for SYSTEMS. ANALYSES maps a device to its capsule.
 * B is Ellipsis where there is nothing to solve, since None may be a caller's mistake. */
enum argument {
    FRAMEWORK,
    ANALYSES,
    PREPARE_ONLY,
    ROWS,
    SYSTEMS,
    FACTORS,
    B,
    X,
    INFO,
    VALUES,
    INPUT_SIZE,
    ASSEMBLED,
    ALPHA,
    BETA,
    MASS,
    GROWTH_LIMIT,
    ALL_ARGUMENTS
};

struct call {
    PyObject *const *arguments;
    struct loan *loan;
    bool factoring, solving;
    int64_t rows, groups;
    struct array first;       /* the values, or in a solve the factors: it sets the type and the layout */
    struct result results[3]; /* those of x, info and the factors that the call writes */
    int result_count;
    cprim_lu_args args;
};

static bool given(const struct call *call, enum argument argument) { return call->arguments[argument] != Py_None; }
static bool has_b(const struct call *call) { return !call->factoring || call->arguments[B] != Py_Ellipsis; }

static bool borrow_dense(struct call *call, const char *name, enum argument argument, struct array *array) {
    REQUIRE(borrow_alike(call->loan, name, call->arguments[argument], array));
    return is_contiguous(array) || replace_with_copy(call->loan, name, array);
}

static bool check_shape(struct call *call, const char *name, const struct array *array, struct shape shape) {
    return same_shape(array->shape, shape) || wrong_shape(call->loan, name, array->shape, "shape", shape);
}

/* The shape of an array with `size` values per system, or with `sides` times that if `sides` is not null. */
static struct shape batch_shape(const struct call *call, const int64_t *sides, int64_t size, int64_t sizes[4]) {
    int rank = 0;
    sizes[rank++] = call->groups;
    if (sides) sizes[rank++] = *sides;
    sizes[rank++] = size;
    if (call->first.shape.rank == 3) sizes[rank++] = call->args.width;
    return (struct shape){rank, sizes};
}

static bool read_systems(struct call *call) {
    const int64_t room = call->groups * call->args.width, fewest = room ? room - call->args.width + 1 : 0;
    call->args.systems = room;
    if (!call->factoring) {
        struct array info;
        REQUIRE(borrow_alike(call->loan, "info", call->arguments[SYSTEMS], &info));
        call->args.systems = size_of(info.shape);
    } else if (given(call, SYSTEMS)) {
        REQUIRE(read_integer("systems", call->arguments[SYSTEMS], &call->args.systems));
    }
    if (fewest <= call->args.systems && call->args.systems <= room) return true;
    return RAISE(PyExc_ValueError, "systems is %lld, but the arrays hold from %lld to %lld",
                 (long long)call->args.systems, (long long)fewest, (long long)room);
}

static bool read_first(struct call *call) {
    const char *const name = call->factoring ? "values" : "factors";
    struct array *const first = &call->first;
    REQUIRE(borrow_dense(call, name, call->factoring ? VALUES : FACTORS, first));
    if (first->type != CPRIM_F32 && first->type != CPRIM_F64)
        return RAISE(PyExc_TypeError, "%s must have dtype float32 or float64", name);
    if (first->shape.rank != 2 && first->shape.rank != 3)
        return RAISE(PyExc_ValueError,
                     "%s has %d dimensions, but must have shape (systems, entries) or (groups, entries, width)", name,
                     first->shape.rank);

    PyObject *const device = hold(call->loan, PyLong_FromLong(call->loan->device));
    PyObject *const capsule = device ? hold(call->loan, PyObject_GetItem(call->arguments[ANALYSES], device)) : nullptr;
    REQUIRE(capsule && (call->args.lu = PyCapsule_GetPointer(capsule, capsule_name)));
    call->args.type = first->type;
    call->groups = first->shape.sizes[0];
    call->args.width = first->shape.rank == 3 ? first->shape.sizes[2] : 1;
    int64_t size = cprim_lu_factor_size(call->args.lu), sizes[4];
    REQUIRE(!call->factoring || read_integer("size", call->arguments[INPUT_SIZE], &size));
    return check_shape(call, name, first, batch_shape(call, nullptr, size, sizes)) && read_systems(call);
}

/* Where the library writes to a stand-in for the caller's array, that must start out with what it may leave. */
static bool find_output(struct call *call, const char *name, enum argument argument, struct shape shape,
                        cprim_type type, void **data) {
    struct result *const result = &call->results[call->result_count++];
    REQUIRE(find_result(call->loan, name, call->arguments[argument], shape, type, result));
    *data = result->array.data;
    const bool in_part = call->args.systems < call->groups * call->args.width || (argument == INFO && !call->factoring);
    return !in_part || result->object == result->array.object || assign(result->array.object, result->object);
}

static bool find_info(struct call *call) {
    void *info = nullptr;
    REQUIRE(find_output(call, "info", INFO, (struct shape){1, &call->args.systems}, CPRIM_I32, &info));
    call->args.info = info;
    return true;
}

static bool read_vector(struct call *call, const char *name, enum argument argument, int64_t size, const void **data) {
    struct array array;
    REQUIRE(borrow_as(call->loan, name, call->arguments[argument], call->args.type, &array));
    *data = array.data;
    return check_shape(call, name, &array, (struct shape){1, &size});
}

static bool read_matrix(struct call *call) {
    cprim_lu_args *const args = &call->args;
    args->values = call->first.data;
    args->has_beta = true;
    REQUIRE(read_flag("assembled", call->arguments[ASSEMBLED], &args->assembled) &&
            read_real("beta", call->arguments[BETA], &args->beta));
    REQUIRE(is_per_row(call->arguments[ALPHA]) ? read_vector(call, "alpha", ALPHA, args->systems, &args->alphas)
                                               : read_real("alpha", call->arguments[ALPHA], &args->alpha));
    REQUIRE(!given(call, MASS) || read_vector(call, "mass", MASS, call->rows, &args->mass));
    REQUIRE(!given(call, GROWTH_LIMIT) ||
            read_real("growth_limit", call->arguments[GROWTH_LIMIT], &args->growth_limit));
    if (given(call, GROWTH_LIMIT) && args->growth_limit == 0)
        return RAISE(PyExc_ValueError, "growth_limit is 0, but must be at least 1");

    int64_t sizes[4];
    const struct shape shape = batch_shape(call, nullptr, cprim_lu_factor_size(args->lu), sizes);
    REQUIRE(find_info(call));
    if (call->solving && !given(call, FACTORS)) return true;
    return find_output(call, has_b(call) ? "factors" : "out", FACTORS, shape, args->type, &args->factors);
}

static bool read_sides(struct call *call) {
    struct array b;
    int64_t sizes[4];
    REQUIRE(borrow_dense(call, "b", B, &b));
    if (b.type != call->args.type)
        return RAISE(PyExc_TypeError, "b has dtype %s, but must have %s", name_of_type(b.type),
                     name_of_type(call->args.type));
    const bool several = b.shape.rank > call->first.shape.rank;
    call->args.sides = several ? b.shape.sizes[1] : 1;
    REQUIRE(check_shape(call, "b", &b, batch_shape(call, several ? &call->args.sides : nullptr, call->rows, sizes)));
    REQUIRE(find_output(call, "out", X, b.shape, b.type, &call->args.x));
    call->args.b = b.data;
    call->solving = call->args.sides > 0;
    return true;
}

static cprim_status make_call(cprim_context *context, void *own) {
    const struct call *const call = own;
    if (!call->factoring) return call->solving ? cprim_lu_solve(context, &call->args) : CPRIM_OK;
    return (call->solving ? cprim_lu_factor_solve : cprim_lu_factor)(context, &call->args);
}

static cprim_status prepare_call(cprim_context *context, void *own) {
    const struct call *const call = own;
    if (!call->factoring) return cprim_lu_solve_prepare(context, &call->args);
    return (call->solving ? cprim_lu_factor_solve_prepare : cprim_lu_factor_prepare)(context, &call->args);
}

static PyObject *factor_or_solve(struct loan *loan, PyObject *const *arguments, bool factoring) {
    struct call call = {.arguments = arguments, .loan = loan, .factoring = factoring};
    REQUIRE(read_integer("rows", arguments[ROWS], &call.rows) && read_first(&call));
    REQUIRE(!has_b(&call) || read_sides(&call));
    REQUIRE(factoring ? read_matrix(&call) : !given(&call, INFO) || find_info(&call));
    if (!factoring) call.args.factors = call.first.data;

    const int64_t items = size_of(call.first.shape) + size_of(call.results[0].array.shape);
    const struct array *const output = &call.results[factoring && has_b(&call)].array; /* info, if there is one */
    const struct work work = {make_call, &call, &call.args.stream, items, output};
    PyObject *const results =
        run_for_results(loan, work, prepare_call, arguments[PREPARE_ONLY], call.results, call.result_count);
    if (results != Py_None || has_b(&call)) return results;
    Py_DECREF(results); /* a solve can only be prepared with arrays for the factors */
    return PyTuple_Pack(2, call.results[0].object, call.results[1].object);
}

static PyObject *factor(struct loan *loan, PyObject *const *arguments) {
    return factor_or_solve(loan, arguments, true);
}
static PyObject *solve(struct loan *loan, PyObject *const *arguments) {
    return factor_or_solve(loan, arguments, false);
}

PyObject *python_lu_run(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    if (count == ALL_ARGUMENTS) return with_loan(factor, arguments, arguments[VALUES]);
    if (count == VALUES) return with_loan(solve, arguments, arguments[FACTORS]);
    return PyErr_Format(PyExc_TypeError, "lu_run takes %d or %d arguments", VALUES, ALL_ARGUMENTS);
}
