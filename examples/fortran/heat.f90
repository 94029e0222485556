! Heat spreads along a rod. The module partitur, which needs no preprocessor.
!
!     partitur cc gfortran -O2 heat.f90 -o heat
!     ./heat
!     partitur report --tree
include "partitur.f90"

program heat
  use partitur
  implicit none
  integer, parameter :: points = 20000, steps = 500
  double precision, save :: rod(points) = 0
  type(partitur_region), save :: time_loop
  integer :: step

  rod(1) = 100
  call partitur_begin(time_loop, "time loop", partitur_loop)
  do step = 1, steps
    call diffuse()
  end do
  call partitur_end(time_loop)

  call partitur_begin("output")
  print "(a, f0.1)", "the tenth point has reached ", rod(10)
  call partitur_end("output")

contains

  subroutine diffuse()
    type(partitur_region), save :: region

    call partitur_begin(region, "diffuse", partitur_function)
    rod(2:points - 1) = (rod(:points - 2) + 2 * rod(2:points - 1) + rod(3:)) / 4
    call partitur_end(region)
  end subroutine

end program
