! partitur for Fortran, without a preprocessor.
!
!     use partitur
!     type(partitur_region), save :: solve
!     call partitur_begin(solve, "solve")
!     call partitur_end(solve)
!
! Compile this file with the compiler of your program, or include it
! ahead of the first unit, in fixed or in free form. Link -lpartitur.
! It has only interfaces, so there is no code here to be instrumented.
      module partitur
      use, intrinsic :: iso_c_binding
      implicit none
      private

! Kinds of region, which can be added.
      integer, parameter, public :: partitur_common = 0
      integer, parameter, public :: partitur_function = 1
      integer, parameter, public :: partitur_loop = 2
      integer, parameter, public :: partitur_dynamic = 4
      integer, parameter, public :: partitur_phase = 8

! Kinds of metric.
      integer, parameter, public :: partitur_int64 = 0
      integer, parameter, public :: partitur_uint64 = 1
      integer, parameter, public :: partitur_double = 2

! Handles. One with the save attribute is looked up only once.
      type, bind(c), public :: partitur_region
        integer(c_int64_t), private :: handle = -1
      end type

      type, bind(c), public :: partitur_parameter
        integer(c_int64_t), private :: handle = -1
      end type

      type, bind(c), public :: partitur_metric
        integer(c_int64_t), private :: handle = -1
      end type

      type, bind(c), public :: partitur_topology
        integer(c_int64_t), private :: handle = -1
      end type

! Begins a visit, of the region in a handle or of a name. The first
! use of a name settles its kind, file and line.
      public :: partitur_begin
      interface partitur_begin
        subroutine scorep_f_begin(region, name, kind, file, line)
          import
          type(partitur_region), intent(inout) :: region
          character(*), intent(in) :: name
          integer, intent(in), optional :: kind
          character(*), intent(in), optional :: file
          integer, intent(in), optional :: line
        end subroutine
        subroutine scorep_f_regionbynamebegin(name, kind, file, line)
          character(*), intent(in) :: name
          integer, intent(in), optional :: kind
          character(*), intent(in), optional :: file
          integer, intent(in), optional :: line
        end subroutine
      end interface

! Ends the innermost visit of this thread.
      public :: partitur_end
      interface partitur_end
        subroutine scorep_f_regionend(region)
          import
          type(partitur_region), intent(in) :: region
        end subroutine
        subroutine scorep_f_regionbynameend(name)
          character(*), intent(in) :: name
        end subroutine
      end interface

! The two halves of partitur_begin.
      public :: partitur_init_region
      interface partitur_init_region
        subroutine scorep_f_init(region, name, kind, file, line)
          import
          type(partitur_region), intent(inout) :: region
          character(*), intent(in) :: name
          integer, intent(in), optional :: kind
          character(*), intent(in), optional :: file
          integer, intent(in), optional :: line
        end subroutine
      end interface

      public :: partitur_enter
      interface partitur_enter
        subroutine scorep_f_regionenter(region)
          import
          type(partitur_region), intent(in) :: region
        end subroutine
      end interface

! Puts a region into a named group.
      public :: partitur_set_group
      interface partitur_set_group
        subroutine partitur_f_group(region, group)
          import
          type(partitur_region), intent(in) :: region
          character(*), intent(in) :: group
        end subroutine
      end interface

! If rewind is true, the check takes the events of this thread since
! the point out of the trace.
      public :: partitur_rewind_point
      interface partitur_rewind_point
        subroutine scorep_f_rewindbegin(region, name, kind, file, line)
          import
          type(partitur_region), intent(inout) :: region
          character(*), intent(in) :: name
          integer, intent(in), optional :: kind
          character(*), intent(in), optional :: file
          integer, intent(in), optional :: line
        end subroutine
      end interface

      public :: partitur_rewind_check
      interface partitur_rewind_check
        subroutine scorep_f_rewindregionend(region, rewind)
          import
          type(partitur_region), intent(in) :: region
          logical, intent(in) :: rewind
        end subroutine
      end interface

! Gives the innermost visit a value: an integer or a string.
      public :: partitur_set_parameter
      interface partitur_set_parameter
        subroutine partitur_f_parameter32(parameter, name, value)
          import
          type(partitur_parameter), intent(inout) :: parameter
          character(*), intent(in) :: name
          integer(c_int32_t), intent(in) :: value
        end subroutine
        subroutine scorep_f_parameterint64(parameter, name, value)
          import
          type(partitur_parameter), intent(inout) :: parameter
          character(*), intent(in) :: name
          integer(c_int64_t), intent(in) :: value
        end subroutine
        subroutine scorep_f_parameterstring(parameter, name, value)
          import
          type(partitur_parameter), intent(inout) :: parameter
          character(*), intent(in) :: name
          character(*), intent(in) :: value
        end subroutine
      end interface

! Defines a metric. The scope has no effect.
      public :: partitur_init_metric
      interface partitur_init_metric
        subroutine scorep_f_initmetric(metric, name, unit, kind, scope)
          import
          type(partitur_metric), intent(inout) :: metric
          character(*), intent(in) :: name, unit
          integer, intent(in) :: kind
          integer, intent(in), optional :: scope
        end subroutine
      end interface

! Records a value of a metric.
      public :: partitur_record
      interface partitur_record
        subroutine partitur_f_int32(metric, value)
          import
          type(partitur_metric), intent(in) :: metric
          integer(c_int32_t), intent(in) :: value
        end subroutine
        subroutine scorep_f_metricint64(metric, value)
          import
          type(partitur_metric), intent(in) :: metric
          integer(c_int64_t), intent(in) :: value
        end subroutine
        subroutine partitur_f_real32(metric, value)
          import
          type(partitur_metric), intent(in) :: metric
          real(c_float), intent(in) :: value
        end subroutine
        subroutine scorep_f_metricdouble(metric, value)
          import
          type(partitur_metric), intent(in) :: metric
          real(c_double), intent(in) :: value
        end subroutine
      end interface

! Create a grid, add each dimension and initialise it. Then any thread
! can take its place, counting from 0.
      public :: partitur_create_topology
      interface partitur_create_topology
        subroutine scorep_f_carttopologycreate(grid, name, rank)
          import
          type(partitur_topology), intent(inout) :: grid
          character(*), intent(in) :: name
          integer, intent(in) :: rank
        end subroutine
      end interface

      public :: partitur_add_dimension
      interface partitur_add_dimension
        subroutine scorep_f_carttopologyadddim(grid, size, wraps, name)
          import
          type(partitur_topology), intent(in) :: grid
          integer, intent(in) :: size
          logical, intent(in) :: wraps
          character(*), intent(in) :: name
        end subroutine
      end interface

      public :: partitur_init_topology
      interface partitur_init_topology
        subroutine scorep_f_carttopologyinit(grid)
          import
          type(partitur_topology), intent(in) :: grid
        end subroutine
      end interface

      public :: partitur_set_coordinates
      interface partitur_set_coordinates
        subroutine scorep_f_carttopologysetcoords(grid, rank, place)
          import
          type(partitur_topology), intent(in) :: grid
          integer, intent(in) :: rank
          integer(c_int32_t), intent(in) :: place(*)
        end subroutine
      end interface

! Switches recording for all threads of the process.
      public :: partitur_recording_on
      interface partitur_recording_on
        subroutine scorep_f_enablerecording()
        end subroutine
      end interface

      public :: partitur_recording_off
      interface partitur_recording_off
        subroutine scorep_f_disablerecording()
        end subroutine
      end interface

      public :: partitur_is_recording
      interface partitur_is_recording
        function partitur_f_is_recording() bind(c)
          import
          logical(c_bool) :: partitur_f_is_recording
        end function
      end interface
      end module partitur
