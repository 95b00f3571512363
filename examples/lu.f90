! One implicit Euler step of the decay chain A -> B -> C in many cells, on the GPU if there is one.
! The cells are interleaved in groups of 8, and the last group is not full.
program decay_chain
   use, intrinsic :: iso_c_binding
   use cprim_lu
   implicit none

   integer, parameter :: cells = 1003, width = 8, groups = ceiling(real(cells)/width), species = 3
   integer, parameter :: indptr(species + 1) = [1, 2, 4, 5], indices(4) = [1, 1, 2, 2] ! C has no diagonal entry
   real(c_double), parameter :: step = 0.5
   real(c_double), target :: jacobian(width, size(indices), groups), amounts(width, species, groups)
   integer(c_int32_t), target :: info(cells)
   type(c_ptr) :: context
   type(cprim_lu_args) :: args
   integer :: cell

   jacobian = 0
   amounts = 0
   do cell = 1, cells ! A decays at the rate `cell`, and B at 2
      jacobian(mod(cell - 1, width) + 1, :, (cell - 1)/width + 1) = [-cell, cell, -2, 2]
   end do
   amounts(:, 1, :) = 1

   if (cprim_context_create(0, context) /= CPRIM_OK) call check(cprim_context_create(CPRIM_CPU, context))
   call check(cprim_lu_analyse(context, indptr, indices, args%lu))

   ! (I - step * J) new = old. On the CPU, c_loc of each array would do in place of a copy.
   args%systems = cells
   args%width = width
   args%alpha = 1
   args%beta = -step
   args%has_beta = .true.
   args%values = copy_of(c_loc(jacobian), c_sizeof(jacobian))
   args%b = copy_of(c_loc(amounts), c_sizeof(amounts))
   args%x = args%b
   call check(cprim_allocate(context, c_sizeof(info), args%info))
   call check(cprim_allocate(context, groups*width*cprim_lu_factor_size(args%lu)*c_sizeof(step), args%factors))
   call check(cprim_lu_factor(context, args))
   call check(cprim_lu_solve(context, args))

   call check(cprim_copy(context, c_loc(info), args%info, c_sizeof(info), c_null_ptr))
   call check(cprim_copy(context, c_loc(amounts), args%x, c_sizeof(amounts), c_null_ptr))
   print "(a, i0)", "failed cells: ", count(info /= 0)
   print "(a, 3f8.5)", "cell 2:", amounts(2, :, 1)
   print "(a, 3f8.5)", "cell 1003:", amounts(3, :, groups)

   call check(cprim_free(context, args%values))
   call check(cprim_free(context, args%b))
   call check(cprim_free(context, args%info))
   call check(cprim_free(context, args%factors))
   call cprim_lu_destroy(args%lu)
   call cprim_context_destroy(context)

contains

   subroutine check(status)
      integer(c_int), intent(in) :: status
      if (status == CPRIM_OK) return
      print "(a)", cprim_last_error()
      error stop
   end subroutine

   type(c_ptr) function copy_of(host, bytes)
      type(c_ptr), intent(in) :: host
      integer(c_size_t), intent(in) :: bytes
      call check(cprim_allocate(context, bytes, copy_of))
      call check(cprim_copy(context, copy_of, host, bytes, c_null_ptr))
   end function
end program
