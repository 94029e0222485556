! Module, external and contained procedures; the last has a static chain.
module grid
contains
  subroutine relax(x)
    real(8) :: x
    x = x / 2 + 1
  end subroutine
end module

subroutine solve(x, steps)
  use grid
  integer :: steps, i
  real(8) :: x, sums(steps)
  do i = 1, steps
    call step()
  end do
  x = sum(sums)
contains
  subroutine step()
    call relax(x)
    sums(i) = x
  end subroutine
end subroutine

program procedures
  real(8) :: x = 2
  call solve(x, 5000)
  print '(f7.1)', x
end program
