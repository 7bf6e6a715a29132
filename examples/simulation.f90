! Two simulations side by side, each on its own part of MPI_COMM_WORLD. Each needs 10,000 products
! back on all its ranks in each iteration.
!   mpirun -n 4 simulation_fortran
!
! Each team tracks a drifting source of its own with a grid filter, as simulation.c does.
program simulation
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use prodstream
  implicit none
  integer, parameter :: states = 10000, sensors = 600, iterations = 5
  real(real64), parameter :: pi = acos(-1d0)
  type(MPI_Comm) :: comm
  type(prodstream_job) :: job
  type(prodstream_result), allocatable :: weights(:), likelihoods(:)
  real(real64), allocatable :: errors(:), readings(:), positions(:), rows(:, :)
  integer :: world_rank, team, rank, ranks, iteration, state, best, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, world_rank)
  team = mod(world_rank, 2)
  call MPI_Comm_split(MPI_COMM_WORLD, team, world_rank, comm)
  job = prodstream_job(comm)
  call MPI_Comm_rank(comm, rank)
  call MPI_Comm_size(comm, ranks)

  errors = [(tan(pi*((i + 0.5d0)/sensors - 0.5d0)), i=rank, sensors - 1, ranks)]
  positions = [(state/1000d0, state=0, states - 1)]
  allocate (rows(size(errors), states), weights(states))
  weights = prodstream_from_double(1d0)

  do iteration = 0, iterations - 1
    readings = 3 + team + 0.1d0*iteration + errors
    do state = 1, states
      rows(:, state) = 1/(pi*(1 + (readings - positions(state))**2))
    end do
    ! This one call replaces product(rows, dim=1) and MPI_Allreduce.
    likelihoods = job%allreduce(rows)

    ! Every rank of the team has the same bits, so all take the same step.
    weights = weights*likelihoods
    best = maxloc(weights%log_abs, dim=1)
    if (rank == 0) then
      print "(2(a, i0), a, f0.3, 2a)", "team ", team, ", iteration ", iteration, ": position ", &
        positions(best), ", weight ", prodstream_to_string(weights(best))
    end if
    positions = positions + 0.1d0
  end do

  call job%finish()
  call MPI_Comm_free(comm)
  call MPI_Finalize()
end program
