!> A worker's place in a job.
module prodstream_jobs
  use, intrinsic :: iso_fortran_env, only: int64
  use mpi_f08, only: MPI_Comm
  use prodstream_c_interface
  use prodstream_errors
  use prodstream_options
  use prodstream_rounds
  use prodstream_streams
  implicit none
  private
  public :: prodstream_job, prodstream_aggregator_info

  type :: prodstream_aggregator_info
    !> In the communicator that the job was given; -1 if none was launched.
    integer :: rank = -1
    !> gpu is empty if it reduces on the CPU.
    character(:), allocatable :: host, gpu
  end type

  !> A handle. Freeing it leaves its streams, and any copy of it, unusable.
  type, extends(job_rounds) :: prodstream_job
  contains
    procedure :: workers, workers_handle, aggregator, finish
    procedure :: open => open_job_stream, abort => abort_job, free => free_job
  end type

  !> After MPI_Init. Collective over `comm`, which is MPI_COMM_WORLD if an aggregator is launched.
  !> If none is, the first worker hosts one, which takes the options.
  interface prodstream_job
    module procedure job_on_comm, job_on_handle
  end interface

contains

  type(prodstream_job) function job_on_handle(comm, stat, errmsg, output, resume, overwrite, &
                                              device, memory, arguments, quiet) result(job)
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(*), intent(in), optional :: output, device, memory, arguments(:)
    logical, intent(in), optional :: resume, overwrite, quiet
    type(c_texts), target :: texts(4)
    type(c_job_options) :: options
    options%output = texts(1)%keep_one(output)
    options%device = texts(2)%keep_one(device)
    options%memory = texts(3)%keep_one(memory)
    if (present(resume)) options%resume = merge(1, 0, resume)
    if (present(overwrite)) options%overwrite = merge(1, 0, overwrite)
    if (present(quiet)) options%quiet = merge(1, 0, quiet)
    if (present(arguments)) then
      options%arguments = texts(4)%keep(arguments)
      options%argument_count = size(arguments)
    end if
    call check(c_null_ptr, c_create(comm, options, job%handle), stat, errmsg)
  end function

  type(prodstream_job) function job_on_comm(comm, stat, errmsg, output, resume, overwrite, &
                                            device, memory, arguments, quiet) result(job)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(*), intent(in), optional :: output, device, memory, arguments(:)
    logical, intent(in), optional :: resume, overwrite, quiet
    job = job_on_handle(comm%MPI_VAL, stat, errmsg, output, resume, overwrite, device, memory, &
                        arguments, quiet)
  end function

  !> All ranks but the aggregator, in rank order. Use it wherever MPI_COMM_WORLD stood.
  type(MPI_Comm) function workers(self)
    class(prodstream_job), intent(in) :: self
    workers%MPI_VAL = c_workers(self%handle)
  end function

  !> The same, for programs on `use mpi` or mpif.h.
  integer function workers_handle(self)
    class(prodstream_job), intent(in) :: self
    workers_handle = c_workers(self%handle)
  end function

  type(prodstream_aggregator_info) function aggregator(self, stat, errmsg) result(info)
    class(prodstream_job), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_aggregator_info) :: answer
    integer(c_int) :: status
    status = c_aggregator(self%handle, answer)
    call check(self%handle, status, stat, errmsg)
    if (status /= prodstream_ok) return
    info%rank = answer%rank
    info%host = from_c_text(answer%host)
    info%gpu = from_c_text(answer%gpu)
  end function

  !> Collective. Counts are integers of either kind. Trailing blanks of a text do not count.
  !> Without `states`, the stream ends where it is closed. `outputs` or `weights` imply the width.
  type(prodstream_stream) function open_job_stream(self, name, states, width, op, fold, gather, &
                                                   total_width, key, stat, errmsg, outputs, &
                                                   weights, parameters, random) result(stream)
    class(prodstream_job), intent(in) :: self
    character(*), intent(in), optional :: name, key, parameters(:)
    class(*), intent(in), optional :: states, width, total_width
    integer, intent(in), optional :: op, fold, gather
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(prodstream_output), intent(in), optional :: outputs(:)
    real(c_double), intent(in), optional :: weights(:)
    logical, intent(in), optional :: random
    type(c_texts), target :: texts(3)
    type(row_options), target :: rows
    type(c_stream_options) :: options
    if (present(width)) then
      options%width = as_int64(self%handle, width)
      if (present(outputs) .and. options%width == 0) options%width = sum(outputs%width)
    else if (present(outputs)) then
      options%width = sum(outputs%width)
    else if (present(weights)) then
      options%width = size(weights, kind=int64)
    else
      call report(self%handle, prodstream_invalid_argument, &
                  "open needs this rank's width, or its outputs or weights", stat, errmsg)
      return
    end if
    if (.not. rows%keep(self%handle, options%width, op, outputs, weights, total_width, stat, &
                        errmsg)) return
    options = c_stream_options(states=huge(0_int64), width=options%width, op=rows%c%op, &
                               total_width=rows%c%total_width, outputs=rows%c%outputs, &
                               output_count=rows%c%output_count, weights=rows%c%weights)
    options%name = texts(1)%keep_one(name)
    options%key = texts(2)%keep_one(key)
    if (present(states)) options%states = as_int64(self%handle, states)
    if (present(fold)) options%fold = fold
    if (present(gather)) options%gather = gather
    if (present(random)) options%random = merge(1, 0, random)
    if (present(parameters)) then
      options%parameters = texts(3)%keep(parameters)
      options%parameter_count = size(parameters)
    end if
    stream = open_stream(self%handle, options, stat, errmsg)
  end function

  !> Waits until the results file is written. Collective; call it before MPI_Finalize.
  subroutine finish(self, stat, errmsg)
    class(prodstream_job), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(self%handle, c_finish(self%handle), stat, errmsg)
  end subroutine

  !> Ends the whole job from this rank alone. The aggregator logs `cause`, and stores what is done.
  subroutine abort_job(self, cause)
    class(prodstream_job), intent(in) :: self
    character(*), intent(in) :: cause
    call report(self%handle, prodstream_error, trim(cause))
  end subroutine

  !> Frees the job's communicators, for a program that goes on without it.
  subroutine free_job(self)
    class(prodstream_job), intent(inout) :: self
    call c_free_job(self%handle)
    self%handle = c_null_ptr
  end subroutine

end module
