!> Rounds give their results to the workers at once, and store nothing.
module prodstream_rounds
  use, intrinsic :: iso_fortran_env, only: int64
  use prodstream_c_interface
  use prodstream_errors
  use prodstream_options
  use prodstream_servers
  implicit none
  private
  public :: job_rounds

  !> The part of a prodstream_job that needs no aggregator.
  type, abstract :: job_rounds
    !> For prodstream's own modules.
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: serve
    procedure, private :: allreduce_plain, allreduce_outputs, dot_vectors, dot_columns
    generic :: allreduce => allreduce_plain, allreduce_outputs
    generic :: dot => dot_vectors, dot_columns
  end type

contains

  !> Reduces rows(width, states) over all workers: one result for each column. The width may
  !> differ by rank. Collective; stores nothing; needs no aggregator.
  function allreduce_plain(self, rows, op, stat, errmsg, weights, powers_of_two, total_width) &
    result(results)
    class(job_rounds), intent(in) :: self
    real(c_double), intent(in), contiguous :: rows(:, :)
    integer, intent(in), optional :: op
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional :: weights(:)
    integer(int64), intent(in), optional :: powers_of_two(:)
    class(*), intent(in), optional :: total_width
    type(prodstream_result), allocatable :: results(:)
    type(prodstream_output) :: none(0)
    results = reshape(allreduce_outputs(self, rows, none, op, stat, errmsg, weights, &
                                        powers_of_two, total_width), [size(rows, 2, int64)])
  end function

  !> The same with several outputs, as results(states, outputs).
  function allreduce_outputs(self, rows, outputs, op, stat, errmsg, weights, powers_of_two, &
                             total_width) result(results)
    class(job_rounds), intent(in) :: self
    real(c_double), intent(in), contiguous :: rows(:, :)
    type(prodstream_output), intent(in) :: outputs(:)
    integer, intent(in), optional :: op
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional :: weights(:)
    integer(int64), intent(in), optional :: powers_of_two(:)
    class(*), intent(in), optional :: total_width
    type(prodstream_result), allocatable :: results(:, :)
    type(row_options), target :: options
    integer(int64) :: width, states
    width = size(rows, 1, int64)
    states = size(rows, 2, int64)
    allocate (results(states, max(size(outputs), 1)))
    if (.not. powers_fit(self%handle, states, powers_of_two, stat, errmsg)) return
    if (.not. options%keep(self%handle, width, op, outputs, weights, total_width, stat, &
                           errmsg)) return
    call check(self%handle, c_allreduce(self%handle, rows, states, width, powers_of_two, &
                                        options%c, results), stat, errmsg)
  end function

  !> The inner product over all workers, correctly rounded. Collective.
  real(c_double) function dot_vectors(self, x, y, stat, errmsg, total_width) result(inner)
    class(job_rounds), intent(in) :: self
    real(c_double), intent(in), contiguous, target :: x(:)
    real(c_double), intent(in), contiguous :: y(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    class(*), intent(in), optional :: total_width
    real(c_double), pointer, contiguous :: column(:, :)
    real(c_double) :: products(1)
    column(1:size(x, kind=int64), 1:1) => x
    products = dot_columns(self, column, y, stat, errmsg, total_width)
    inner = products(1)
  end function

  !> The same for each column of x(size(y), :), in one collective.
  function dot_columns(self, x, y, stat, errmsg, total_width) result(products)
    class(job_rounds), intent(in) :: self
    real(c_double), intent(in), contiguous :: x(:, :), y(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    class(*), intent(in), optional :: total_width
    real(c_double), allocatable :: products(:)
    integer(int64) :: total
    allocate (products(size(x, 2, int64)), source=0d0)
    total = 0
    if (present(total_width)) total = as_int64(self%handle, total_width)
    if (size(x, 1, int64) /= size(y, kind=int64)) then
      call report(self%handle, prodstream_invalid_argument, "dot got vectors of different sizes", &
                  stat, errmsg)
    else
      call check(self%handle, c_dot(self%handle, x, size(x, 2, int64), size(y, kind=int64), y, &
                                    total, products), stat, errmsg)
    end if
  end function

  !> Collective. The first worker gets a server that leads, at once. The others evaluate its points
  !> until it stops. `width` is that of this rank's rows.
  function serve(self, width, terms, op, outputs, weights, total_width, stat, errmsg, &
                 random) result(server)
    class(job_rounds), intent(in) :: self
    class(*), intent(in) :: width
    procedure(prodstream_terms) :: terms
    integer, intent(in), optional :: op
    type(prodstream_output), intent(in), optional :: outputs(:)
    real(c_double), intent(in), optional :: weights(:)
    class(*), intent(in), optional :: total_width
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical, intent(in), optional :: random
    type(prodstream_server) :: server
    type(row_options), target :: options
    integer(int64) :: wide
    wide = as_int64(self%handle, width)
    if (.not. options%keep(self%handle, wide, op, outputs, weights, total_width, stat, &
                           errmsg)) return
    if (present(random)) options%c%random = merge(1, 0, random)
    server = start_server(self%handle, wide, terms, options, stat, errmsg)
  end function

end module
