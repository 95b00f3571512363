/* cprim.SparseLU's calls: shapes and types become cprim_lu_args. */
#include "lu.h"

#include "results.h"
#include "run.h"
#include "scalars.h"

#include <cprim/lu.h>

static const char capsule_name[] = "cprim_lu";

static void destroy(PyObject *capsule) { cprim_lu_destroy(PyCapsule_GetPointer(capsule, capsule_name)); }

/* The caller has checked that `indices` is as long as `indptr` says. */
PyObject *python_lu_analyse(PyObject *module, PyObject *arguments) {
    (void)module;
    int device = 0, base = 0;
    PyObject *indptr = NULL, *indices = NULL;
    REQUIRE(PyArg_ParseTuple(arguments, "iSSi", &device, &indptr, &indices, &base));
    const cprim_lu_pattern pattern = {.rows = PyBytes_Size(indptr) / (Py_ssize_t)sizeof(int64_t) - 1,
                                      .indptr.i64 = (const int64_t *)PyBytes_AsString(indptr),
                                      .indices.i64 = (const int64_t *)PyBytes_AsString(indices),
                                      .base = base};
    cprim_context *const context = context_of(device);
    REQUIRE(context);
    cprim_lu *lu = NULL;
    PyThreadState *const thread = PyEval_SaveThread();
    const cprim_status status = cprim_lu_analyse(context, &pattern, &lu);
    PyEval_RestoreThread(thread);
    REQUIRE(status_ok(status));

    PyObject *const slots = PyBytes_FromStringAndSize(NULL, PyBytes_Size(indices));
    PyObject *const capsule = slots ? PyCapsule_New(lu, capsule_name, destroy) : NULL;
    if (capsule)
        cprim_lu_slots(lu, (int64_t *)PyBytes_AsString(slots));
    else
        cprim_lu_destroy(lu);
    return Py_BuildValue("NLN", capsule, (long long)cprim_lu_factor_size(lu), slots);
}

/* Those of a solve end before VALUES, and have its `info` for SYSTEMS. ANALYSES maps a device to its capsule. */
enum argument {
    FRAMEWORK,
    ANALYSES,
    PREPARE_ONLY,
    ROWS,
    SYSTEMS,
    FACTORS,
    B,
    X,
    VALUES,
    INPUT_SIZE,
    ASSEMBLED,
    ALPHA,
    BETA,
    MASS,
    GROWTH_LIMIT,
    INFO,
    ALL_ARGUMENTS
};

struct call {
    PyObject *const *arguments;
    struct loan loan;
    bool factoring, solving, prepare_only;
    int64_t rows, groups;
    struct array first; /* the values, or in a solve the factors: it sets the type and the layout */
    struct result factors, info, x;
    cprim_lu_args args;
};

static bool given(const struct call *call, enum argument argument) { return call->arguments[argument] != Py_None; }

static bool borrow_dense(struct call *call, const char *name, enum argument argument, struct array *array) {
    REQUIRE(borrow_input(&call->loan, name, call->arguments[argument], array));
    return is_contiguous(array) || replace_with_copy(&call->loan, name, array);
}

static bool check_shape(struct call *call, const char *name, const struct array *array, struct shape shape) {
    return same_shape(array->shape, shape) || wrong_shape(&call->loan, name, array->shape, "shape", shape);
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
        REQUIRE(borrow_alike(&call->loan, "info", call->arguments[SYSTEMS], &info));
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

    PyObject *const device = hold(&call->loan, PyLong_FromLong(call->loan.device));
    PyObject *const capsule = device ? hold(&call->loan, PyObject_GetItem(call->arguments[ANALYSES], device)) : NULL;
    REQUIRE(capsule && (call->args.lu = PyCapsule_GetPointer(capsule, capsule_name)));
    call->args.type = first->type;
    call->groups = first->shape.sizes[0];
    call->args.width = first->shape.rank == 3 ? first->shape.sizes[2] : 1;
    int64_t size = cprim_lu_factor_size(call->args.lu), sizes[4];
    REQUIRE(!call->factoring || read_integer("size", call->arguments[INPUT_SIZE], &size));
    return check_shape(call, name, first, batch_shape(call, NULL, size, sizes)) && read_systems(call);
}

/* Where the library writes to a stand-in for the caller's array, that must start out with the same padding. */
static bool find_output(struct call *call, const char *name, enum argument argument, struct shape shape,
                        cprim_type type, struct result *result) {
    REQUIRE(find_result(&call->loan, name, call->arguments[argument], shape, type, result));
    const bool padded = call->args.systems < call->groups * call->args.width;
    return !padded || result->object == result->array.object || assign(result->array.object, result->object);
}

static bool read_vector(struct call *call, const char *name, enum argument argument, int64_t size, const void **data) {
    struct array array;
    REQUIRE(borrow_as(&call->loan, name, call->arguments[argument], call->args.type, &array));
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
    const struct shape shape = batch_shape(call, NULL, cprim_lu_factor_size(args->lu), sizes);
    if (given(call, FACTORS) || !call->solving)
        REQUIRE(find_output(call, given(call, B) ? "factors" : "out", FACTORS, shape, args->type, &call->factors));
    REQUIRE(find_output(call, "info", INFO, (struct shape){1, &args->systems}, CPRIM_I32, &call->info));
    args->factors = call->factors.array.data;
    args->info = call->info.array.data;
    return true;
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
    REQUIRE(check_shape(call, "b", &b, batch_shape(call, several ? &call->args.sides : NULL, call->rows, sizes)));
    REQUIRE(find_output(call, "out", X, b.shape, b.type, &call->x));
    call->args.b = b.data;
    call->args.x = call->x.array.data;
    call->solving = call->args.sides > 0;
    return true;
}

static cprim_status make_call(cprim_context *context, void *own) {
    const struct call *const call = own;
    const cprim_lu_args *const args = &call->args;
    if (call->factoring && call->solving)
        return call->prepare_only ? cprim_lu_factor_solve_prepare(context, args) : cprim_lu_factor_solve(context, args);
    if (call->factoring)
        return call->prepare_only ? cprim_lu_factor_prepare(context, args) : cprim_lu_factor(context, args);
    if (call->solving)
        return call->prepare_only ? cprim_lu_solve_prepare(context, args) : cprim_lu_solve(context, args);
    return CPRIM_OK;
}

static PyObject *finished(struct call *call, const struct result *result) {
    if (!result->object) return Py_None;
    return call->prepare_only ? result->object : hold(&call->loan, finish_result(result));
}

static PyObject *factor_or_solve(struct call *call) {
    REQUIRE(read_flag("prepare_only", call->arguments[PREPARE_ONLY], &call->prepare_only));
    REQUIRE(read_integer("rows", call->arguments[ROWS], &call->rows) && read_first(call));
    REQUIRE(!given(call, B) || read_sides(call));
    call->args.factors = call->first.data;
    REQUIRE(!call->factoring || read_matrix(call));
    const int64_t items = size_of(call->first.shape) + (call->solving ? size_of(call->x.array.shape) : 0);
    REQUIRE(run(&call->loan, (struct work){make_call, call, &call->args.stream, items,
                                           call->factoring ? &call->info.array : &call->x.array}));
    PyObject *const factors = finished(call, &call->factors), *const info =
                                                                  factors ? finished(call, &call->info) : NULL;
    PyObject *const x = info ? finished(call, &call->x) : NULL;
    return x ? PyTuple_Pack(3, factors, info, x) : NULL;
}

PyObject *python_lu_run(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count != VALUES && count != ALL_ARGUMENTS)
        return PyErr_Format(PyExc_TypeError, "lu_run takes %d or %d arguments", VALUES, ALL_ARGUMENTS);
    struct call call = {.arguments = arguments, .factoring = count == ALL_ARGUMENTS};
    PyObject *const first = arguments[call.factoring ? VALUES : FACTORS];
    PyObject *const result = begin_loan(&call.loan, arguments[FRAMEWORK], first) ? factor_or_solve(&call) : NULL;
    release(&call.loan);
    return result;
}
