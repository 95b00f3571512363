! The batched sparse LU for Fortran 2008: the calls of cprim/lu.h, and those of cprim/core.h that they need.
! Compile this file with your program, and link with -lcprim. docs/lu.md is the manual.
module cprim_lu
   use, intrinsic :: iso_c_binding
   implicit none
   private

   public :: cprim_context_create, cprim_context_destroy, cprim_last_error, cprim_allocate, cprim_free, cprim_copy
   public :: cprim_lu_analyse, cprim_lu_destroy, cprim_lu_factor_size, cprim_lu_slots
   public :: cprim_lu_factor, cprim_lu_solve, cprim_lu_factor_solve
   public :: cprim_lu_factor_prepare, cprim_lu_solve_prepare, cprim_lu_factor_solve_prepare
   public :: cprim_lu_factor_scratch_size, cprim_lu_solve_scratch_size, cprim_lu_factor_solve_scratch_size

   integer(c_int), parameter, public :: CPRIM_OK = 0, CPRIM_INVALID_ARGUMENT = 1, CPRIM_UNSUPPORTED = 2, &
                                        CPRIM_OUT_OF_MEMORY = 3, CPRIM_NO_GPU = 4, CPRIM_COMPILE_ERROR = 5, &
                                        CPRIM_GPU_ERROR = 6
   integer(c_int), parameter, public :: CPRIM_CPU = -1, CPRIM_F32 = 3, CPRIM_F64 = 4

   ! As in C, but for the default type. An interleaved array has the shape (width, size, groups).
   type, bind(C), public :: cprim_lu_args
      type(c_ptr) :: lu = c_null_ptr
      integer(c_int) :: type = CPRIM_F64
      integer(c_int64_t) :: systems = 0, width = 0
      type(c_ptr) :: values = c_null_ptr
      logical(c_bool) :: assembled = .false.
      type(c_ptr) :: factors = c_null_ptr
      real(c_double) :: alpha = 0
      type(c_ptr) :: alphas = c_null_ptr, mass = c_null_ptr
      real(c_double) :: beta = 0
      logical(c_bool) :: has_beta = .false.
      type(c_ptr) :: info = c_null_ptr
      real(c_double) :: growth_limit = 0
      integer(c_int64_t) :: sides = 0
      type(c_ptr) :: b = c_null_ptr, x = c_null_ptr
      type(c_ptr) :: stream = c_null_ptr, scratch = c_null_ptr
      integer(c_size_t) :: scratch_bytes = 0
   end type

   type, bind(C) :: cprim_ints
      type(c_ptr) :: i32 = c_null_ptr, i64 = c_null_ptr
   end type

   type, bind(C) :: cprim_lu_pattern
      integer(c_int64_t) :: rows
      type(cprim_ints) :: indptr, indices
      integer(c_int64_t) :: base
   end type

   ! status = cprim_lu_analyse(context, indptr, indices, lu). The arrays count from indptr(1), which is 0 or 1.
   interface cprim_lu_analyse
      module procedure analyse_32, analyse_64
   end interface

   interface
      integer(c_int) function cprim_context_create(device, context) bind(C)
         import
         integer(c_int), value :: device
         type(c_ptr), intent(out) :: context
      end function

      subroutine cprim_context_destroy(context) bind(C)
         import
         type(c_ptr), value :: context
      end subroutine

      integer(c_int) function cprim_allocate(context, bytes, memory) bind(C)
         import
         type(c_ptr), value :: context
         integer(c_size_t), value :: bytes
         type(c_ptr), intent(out) :: memory
      end function

      integer(c_int) function cprim_free(context, memory) bind(C)
         import
         type(c_ptr), value :: context, memory
      end function

      integer(c_int) function cprim_copy(context, destination, source, bytes, stream) bind(C)
         import
         type(c_ptr), value :: context, destination, source, stream
         integer(c_size_t), value :: bytes
      end function

      subroutine cprim_lu_destroy(lu) bind(C)
         import
         type(c_ptr), value :: lu
      end subroutine

      pure integer(c_int64_t) function cprim_lu_factor_size(lu) bind(C)
         import
         type(c_ptr), value :: lu
      end function

      integer(c_int) function cprim_lu_slots(lu, slots) bind(C)
         import
         type(c_ptr), value :: lu
         integer(c_int64_t), intent(out) :: slots(*)
      end function

      integer(c_int) function cprim_lu_analyse_sized(context, pattern, pattern_size, lu) bind(C)
         import
         type(c_ptr), value :: context
         type(cprim_lu_pattern), intent(in) :: pattern
         integer(c_size_t), value :: pattern_size
         type(c_ptr), intent(out) :: lu
      end function

      type(c_ptr) function c_last_error() bind(C, name="cprim_last_error")
         import
      end function

      integer(c_size_t) function strlen(text) bind(C)
         import
         type(c_ptr), value :: text
      end function
   end interface

   abstract interface
      integer(c_int) function sized_call(context, args, args_size) bind(C)
         import
         type(c_ptr), value :: context
         type(cprim_lu_args), intent(in) :: args
         integer(c_size_t), value :: args_size
      end function

      integer(c_int) function sized_query(context, args, args_size, bytes) bind(C)
         import
         type(c_ptr), value :: context
         type(cprim_lu_args), intent(in) :: args
         integer(c_size_t), value :: args_size
         integer(c_size_t), intent(out) :: bytes
      end function
   end interface

   procedure(sized_call), bind(C) :: cprim_lu_factor_sized, cprim_lu_solve_sized, cprim_lu_factor_solve_sized
   procedure(sized_query), bind(C) :: cprim_lu_factor_scratch_size_sized, cprim_lu_solve_scratch_size_sized, &
                                      cprim_lu_factor_solve_scratch_size_sized

contains

   function cprim_last_error() result(text)
      character(:), allocatable :: text
      character(kind=c_char), pointer :: letters(:)
      call c_f_pointer(c_last_error(), letters, [strlen(c_last_error())])
      text = transfer(letters, repeat(" ", size(letters)))
   end function

   integer(c_int) function analyse_32(context, indptr, indices, lu)
      type(c_ptr), intent(in) :: context
      integer(c_int32_t), intent(in) :: indptr(:), indices(:)
      type(c_ptr), intent(out) :: lu
      analyse_32 = analyse_64(context, int(indptr, c_int64_t), int(indices, c_int64_t), lu)
   end function

   ! The library refuses what it would have to read past an array's end: no rows at all, or indices that are missing.
   integer(c_int) function analyse_64(context, indptr, indices, lu)
      type(c_ptr), intent(in) :: context
      integer(c_int64_t), intent(in), target, contiguous :: indptr(:), indices(:)
      type(c_ptr), intent(out) :: lu
      type(cprim_lu_pattern) :: pattern
      pattern = cprim_lu_pattern(size(indptr) - 1, cprim_ints(), cprim_ints(), 0)
      if (size(indptr) > 0) then
         pattern%base = indptr(1)
         pattern%indptr%i64 = c_loc(indptr)
         if (size(indices) >= max(indptr(size(indptr)) - indptr(1), 1_c_int64_t)) pattern%indices%i64 = c_loc(indices)
      end if
      analyse_64 = cprim_lu_analyse_sized(context, pattern, c_sizeof(pattern), lu)
   end function

   integer(c_int) function cprim_lu_factor(context, args) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      status = cprim_lu_factor_sized(context, args, c_sizeof(args))
   end function

   integer(c_int) function cprim_lu_solve(context, args) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      status = cprim_lu_solve_sized(context, args, c_sizeof(args))
   end function

   integer(c_int) function cprim_lu_factor_solve(context, args) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      status = cprim_lu_factor_solve_sized(context, args, c_sizeof(args))
   end function

   ! These also load the kernel of a call, without running it.
   integer(c_int) function cprim_lu_factor_scratch_size(context, args, bytes) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      integer(c_size_t), intent(out) :: bytes
      status = cprim_lu_factor_scratch_size_sized(context, args, c_sizeof(args), bytes)
   end function

   integer(c_int) function cprim_lu_solve_scratch_size(context, args, bytes) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      integer(c_size_t), intent(out) :: bytes
      status = cprim_lu_solve_scratch_size_sized(context, args, c_sizeof(args), bytes)
   end function

   integer(c_int) function cprim_lu_factor_solve_scratch_size(context, args, bytes) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      integer(c_size_t), intent(out) :: bytes
      status = cprim_lu_factor_solve_scratch_size_sized(context, args, c_sizeof(args), bytes)
   end function

   ! These only load it.
   integer(c_int) function cprim_lu_factor_prepare(context, args) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      integer(c_size_t) :: unused
      status = cprim_lu_factor_scratch_size(context, args, unused)
   end function

   integer(c_int) function cprim_lu_solve_prepare(context, args) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      integer(c_size_t) :: unused
      status = cprim_lu_solve_scratch_size(context, args, unused)
   end function

   integer(c_int) function cprim_lu_factor_solve_prepare(context, args) result(status)
      type(c_ptr), intent(in) :: context
      type(cprim_lu_args), intent(in) :: args
      integer(c_size_t) :: unused
      status = cprim_lu_factor_solve_scratch_size(context, args, unused)
   end function
end module
