! Solves Poisson's equation by multigrid cycles. The argument is their number.
module grids
  implicit none
contains
  subroutine smooth(u, f, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(0:n, 0:n)
    real(8), intent(in) :: f(0:n, 0:n)
    integer :: i, j, colour
    do colour = 0, 1
      do j = 1, n - 1
        do i = 1 + mod(j + colour, 2), n - 1, 2
          u(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) + f(i, j))
        end do
      end do
    end do
  end subroutine

  subroutine restrict_residual(u, f, coarse, n)
    integer, intent(in) :: n
    real(8), intent(in) :: u(0:n, 0:n), f(0:n, 0:n)
    real(8), intent(out) :: coarse(0:n / 2, 0:n / 2)
    integer :: i, j
    coarse = 0
    do j = 2, n - 2, 2
      do i = 2, n - 2, 2
        coarse(i / 2, j / 2) = 2 * (f(i, j) - 4 * u(i, j) + u(i - 1, j) + u(i + 1, j) &
                                    + u(i, j - 1) + u(i, j + 1))
      end do
    end do
  end subroutine

  subroutine correct(u, error, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(0:n, 0:n)
    real(8), intent(in) :: error(0:n / 2, 0:n / 2)
    integer :: i, j
    do j = 1, n - 1
      do i = 1, n - 1
        u(i, j) = u(i, j) + 0.5d0 * (error(i / 2, j / 2) + error((i + 1) / 2, (j + 1) / 2))
      end do
    end do
  end subroutine

  recursive subroutine descend(u, f, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(0:n, 0:n)
    real(8), intent(in) :: f(0:n, 0:n)
    real(8) :: residual(0:n / 2, 0:n / 2), error(0:n / 2, 0:n / 2)
    call smooth(u, f, n)
    if (n <= 4) return
    call restrict_residual(u, f, residual, n)
    error = 0
    call descend(error, residual, n / 2)
    call correct(u, error, n)
    call smooth(u, f, n)
  end subroutine
end module

program multigrid
  use grids
  implicit none
  integer, parameter :: n = 128
  real(8) :: u(0:n, 0:n), f(0:n, 0:n)
  integer :: cycles, step, i
  character(20) :: argument
  call get_command_argument(1, argument)
  read (argument, *) cycles
  u = 0
  do step = 1, cycles
    do i = 0, n
      f(:, i) = sin(0.001d0 * step * i)
    end do
    call descend(u, f, n)
  end do
  if (u(n / 2, n / 2) > huge(1.0)) error stop
end program
