! What the Fortran example leaves out. Every field of cprim_lu_args has to reach the library in its right place.
program module_test
   use, intrinsic :: iso_c_binding
   use cprim_lu
   implicit none

   real(c_float), target :: factors(5, 2), alphas(2) = [1, 2], mass(2) = [1, 0], x(2, 2, 2), spare(1)
   integer(c_int32_t), target :: info(2)
   integer(c_int64_t) :: slots(3)
   integer(c_size_t) :: bytes
   type(c_ptr) :: context, lu
   type(cprim_lu_args) :: args

   call expect(cprim_context_create(CPRIM_CPU, context) == CPRIM_OK)
   call expect(cprim_lu_analyse(context, [1, 2, 4], [2, 1, 1], lu) == CPRIM_INVALID_ARGUMENT)
   call expect(cprim_last_error() == "indices has a duplicate of column 1 in row 2 (entries 2 and 3)")
   call expect(cprim_lu_analyse(context, [1, 2, 4], [2, 1], lu) == CPRIM_INVALID_ARGUMENT)
   call expect(cprim_lu_analyse(context, int([1, 2, 4], c_int64_t), int([2, 1, 2], c_int64_t), lu) == CPRIM_OK)
   call expect(cprim_lu_slots(lu, slots) == CPRIM_OK)
   call expect(cprim_lu_factor_size(lu) == size(factors, 1))

   ! [[alpha, 1], [1, -1]], factored in place, for two right-hand sides.
   factors(slots, :) = spread([1, 1, -1], 2, 2)
   x = reshape([3, -1, 7, -1, 4, -1, 10, -1], shape(x))
   args = cprim_lu_args(lu=lu, type=CPRIM_F32, systems=2, values=c_loc(factors), assembled=.true., &
                        factors=c_loc(factors), alphas=c_loc(alphas), mass=c_loc(mass), info=c_loc(info), &
                        growth_limit=100, sides=2, b=c_loc(x), x=c_loc(x))
   call expect(cprim_lu_factor_solve(context, args) == CPRIM_OK)
   call expect(all(info == 0) .and. all(abs(x - reshape([1, 2, 3, 4, 1, 2, 3, 4], shape(x))) < 1e-5))

   call expect(cprim_lu_factor_scratch_size(context, args, bytes) == CPRIM_OK)
   call expect(cprim_lu_solve_scratch_size(context, args, bytes) == CPRIM_OK)
   call expect(cprim_lu_factor_solve_scratch_size(context, args, bytes) == CPRIM_OK)
   call expect(bytes == 0)
   call expect(cprim_lu_factor_prepare(context, args) == CPRIM_OK)
   call expect(cprim_lu_solve_prepare(context, args) == CPRIM_OK)
   call expect(cprim_lu_factor_solve_prepare(context, args) == CPRIM_OK)
   call expect(cprim_lu_solve_prepare(context, cprim_lu_args()) == CPRIM_INVALID_ARGUMENT)
   args%scratch = c_loc(spare)
   args%scratch_bytes = c_sizeof(spare)
   call expect(cprim_lu_solve(context, args) == CPRIM_OK)
   args%scratch = c_loc(x)
   call expect(cprim_lu_solve(context, args) == CPRIM_INVALID_ARGUMENT)

   call cprim_lu_destroy(lu)
   call cprim_context_destroy(context)

contains

   subroutine expect(holds)
      logical, intent(in) :: holds
      if (holds) return
      print "(2a)", "last error: ", cprim_last_error()
      error stop
   end subroutine
end program
