program sums
  use omp_lib
  integer :: i, total
  integer(omp_lock_kind) :: lock
  total = 0
  call omp_init_lock(lock)
  !$omp parallel num_threads(2)
  !$omp do schedule(dynamic)
  do i = 1, 10
    call omp_set_lock(lock)
    total = total + i
    call omp_unset_lock(lock)
  end do
  !$omp end parallel
  if (total /= 55) error stop
end program
