! What every_macro.c does, through the module. Valid as fixed and as
! free form.
      include "partitur.f90"

      program calls
      use partitur
      implicit none
      type(partitur_region), save :: outer, callee, shared, attempt
      type(partitur_parameter), save :: p
      type(partitur_metric), save :: balance, items, ratio
      type(partitur_topology), save :: grid
      integer, parameter :: outer_kind = partitur_loop+partitur_dynamic

      call partitur_create_topology(grid, "grid", 2)
      call partitur_add_dimension(grid, 2, .true., "x")
      call partitur_add_dimension(grid, 3, .false., "y")
      call partitur_init_topology(grid)
      call partitur_set_coordinates(grid, 2, (/1, 2/))
      call partitur_init_metric(balance, "balance", "coins", 0)
      call partitur_init_metric(items,"items","pieces",partitur_uint64)
      call partitur_init_metric(ratio,"ratio","parts",partitur_double)

      call partitur_init_region(shared, "shared", file="x.f", line=9)
      call partitur_set_group(shared, "group")
      call partitur_begin(outer, "outer", outer_kind)
      call partitur_begin(callee, "function", partitur_function)
      call partitur_set_parameter(p, "signed", -1)
      call partitur_set_parameter(p, "unsigned", 7_8)
      call partitur_set_parameter(p, "text", "odd")
      call partitur_end(callee)
      call partitur_enter(shared)
      call partitur_record(balance, -5)
      call partitur_record(items, 10_8)
      call partitur_record(ratio, 0.125)
      call partitur_record(ratio, 0.125d0)
      call partitur_end(shared)
      call partitur_rewind_point(attempt, "attempt")
      call partitur_begin("rewound")
      call partitur_end("rewound")
      call partitur_rewind_check(attempt, .true.)
      call partitur_begin("online", partitur_phase)
      call partitur_end("online")
      call partitur_recording_off()
      if (partitur_is_recording()) stop 1
      call partitur_recording_on()
      if (.not. partitur_is_recording()) stop 2
      call partitur_end(outer)
      end
