!> The constants and structs of prodstream.h, as Fortran sees them.
module prodstream_c_types
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: prodstream_ok = 0, prodstream_error = 1, prodstream_invalid_argument = 2, &
                        prodstream_out_of_memory = 3
  integer, parameter :: prodstream_op_product = 0, prodstream_op_log_product = 1, &
                        prodstream_op_sum = 2
  integer, parameter :: prodstream_fold_automatic = 0, prodstream_fold_on = 1, &
                        prodstream_fold_off = 2
  integer, parameter :: prodstream_gather_none = 0, prodstream_gather_root = 1, &
                        prodstream_gather_all = 2
  integer, parameter :: order_less = -1, order_equal = 0, order_greater = 1

  !> The number mantissa * 2**exponent, with the natural logarithm of its magnitude.
  type, bind(c) :: prodstream_result
    real(c_double) :: mantissa
    integer(c_int64_t) :: exponent
    real(c_double) :: log_abs
  end type

  !> A stream in brief, the same on every worker. best_state is -1 if all states are NaN.
  type, bind(c) :: prodstream_summary
    integer(c_int64_t) :: states, best_state
    type(prodstream_result) :: best, total
    integer(c_int64_t) :: zeros, infinities, nans
    real(c_double) :: seconds
  end type

  type, bind(c) :: c_result_text
    character(kind=c_char) :: text(48)
  end type

  type, bind(c) :: c_output
    type(c_ptr) :: name
    integer(c_int64_t) :: width
    integer(c_int) :: op
  end type

  type, bind(c) :: c_round_options
    integer(c_int) :: op = 0
    type(c_ptr) :: outputs = c_null_ptr
    integer(c_int64_t) :: output_count = 0
    type(c_ptr) :: weights = c_null_ptr
    integer(c_int64_t) :: total_width = 0
    integer(c_int) :: random = 0
  end type

  type, bind(c) :: c_stream_options
    type(c_ptr) :: name = c_null_ptr
    integer(c_int64_t) :: states = 0, width = 0
    integer(c_int) :: op = 0, fold = 0, gather = 0
    integer(c_int64_t) :: total_width = 0
    type(c_ptr) :: key = c_null_ptr, outputs = c_null_ptr
    integer(c_int64_t) :: output_count = 0
    type(c_ptr) :: weights = c_null_ptr, parameters = c_null_ptr
    integer(c_int64_t) :: parameter_count = 0
    integer(c_int) :: random = 0
  end type

  type, bind(c) :: c_job_options
    type(c_ptr) :: output = c_null_ptr
    integer(c_int) :: resume = 0, overwrite = 0
    type(c_ptr) :: device = c_null_ptr, memory = c_null_ptr, arguments = c_null_ptr
    integer(c_int64_t) :: argument_count = 0
    integer(c_int) :: quiet = 0
  end type

  type, bind(c) :: c_outcome
    type(prodstream_summary) :: summary
    type(c_ptr) :: results
    integer(c_int64_t) :: result_count
    type(c_ptr) :: outputs
  end type

  type, bind(c) :: c_synced
    integer(c_int64_t) :: first_state = 0
    type(c_ptr) :: results = c_null_ptr
    integer(c_int64_t) :: result_count = 0
    type(c_ptr) :: outputs = c_null_ptr
  end type

  type, bind(c) :: c_aggregator_info
    integer(c_int) :: rank
    type(c_ptr) :: host, gpu
  end type

end module
