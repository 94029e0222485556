! Formatted, unformatted and direct access.
program records
  implicit none
  real(8) :: values(40000) = 1.5d0
  integer :: unit, index

  open (newunit=unit, file='formatted')
  write (unit, '(5f12.3)') values(:5000)
  rewind (unit)
  read (unit, *) values(:5000)
  close (unit)

  open (newunit=unit, file='unformatted', form='unformatted')
  do index = 1, 3
    write (unit) values
  end do
  rewind (unit)
  read (unit) values
  close (unit, status='delete')

  open (newunit=unit, file='direct', access='direct', recl=800)
  do index = 9, 1, -2
    write (unit, rec=index) values(:100)
  end do
  read (unit, rec=3) values(:100)
  close (unit)
  print *, sum(values)
end program
