//! The entry points behind `SCOREP_User.inc` and the module `partitur`.
//!
//! Every argument comes by address, and one that the module makes optional may be null. As in
//! Score-P, a Fortran region is identified by its name alone.

use crate::handle::{Variable, number_in};
use crate::metric::{self, Value};
use crate::region::{self, Site};
use crate::text::{Characters, FortranText, Length, missing};
use crate::{parameter, topology};
use partitur_runtime::{self as runtime, MetricId, RegionId};

type Handle<'a> = Option<&'a Variable>;
/// A default integer. If that has 8 bytes, these are its low ones.
type Integer<'a> = Option<&'a u32>;
/// The first byte of a logical of any kind. Compilers agree on its lowest bit only.
type Logical<'a> = Option<&'a u8>;

/// Exports a subroutine under each of its names, as each compiler spells them: in lower case with
/// no, one or two underscores, and in upper case.
macro_rules! export {
    ($($($lower:ident $upper:ident)|+ ($($parameters:tt)*) $body:block)*) => {$(
        export!(@each $($lower $upper)+; ($($parameters)*) $body);
    )*};
    (@each $($lower:ident $upper:ident)+; $parameters:tt $body:block) => {$(
        export!(@as stringify!($lower), $parameters $body);
        export!(@as concat!(stringify!($lower), "_"), $parameters $body);
        export!(@as concat!(stringify!($lower), "__"), $parameters $body);
        export!(@as stringify!($upper), $parameters $body);
    )+};
    (@as $symbol:expr, $parameters:tt $body:block) => {
        const _: () = {
            // SAFETY: the prefix keeps the name from clashing, and our Fortran files call it so.
            #[unsafe(export_name = $symbol)]
            extern "C" fn subroutine $parameters $body
        };
    };
}

/// Entry points that define a region on first use, and then do `$action` with it.
macro_rules! export_with_site {
    ($($($lower:ident $upper:ident)|+ => $action:expr;)*) => {export! {$(
        $($lower $upper)|+ (
            handle: Handle, name: Characters, region_type: Integer, file: Characters, line: Integer,
            name_length: Length, file_length: Length
        ) {
            ($action)(region::kept_in(handle, move || {
                site(name.with(name_length), region_type, file.with(file_length), line).region_by_name()
            }));
        }
    )*}};
}

#[inline(always)]
fn site(
    name: FortranText,
    region_type: Integer,
    file: FortranText,
    line: Integer,
) -> Site<FortranText> {
    Site {
        name,
        region_type: or_zero(region_type),
        file,
        line: or_zero(line),
    }
}

#[inline(always)]
fn or_zero(integer: Integer) -> u32 {
    integer.copied().unwrap_or(0)
}

fn is_true(logical: Logical) -> bool {
    logical.is_some_and(|byte| byte & 1 == 1)
}

#[inline(always)]
fn with_value<T: Copy>(value: Option<&T>, record: impl FnOnce(T)) {
    if let Some(&value) = value.or_else(|| missing("the address of a value")) {
        record(value);
    }
}

#[inline(always)]
fn record_metric<T: Copy>(handle: Handle, value: Option<&T>, typed: impl FnOnce(T) -> Value) {
    with_value(value, |value| {
        metric::record(MetricId(number_in(handle)), typed(value))
    });
}

export_with_site! {
    scorep_f_init SCOREP_F_INIT => |_| ();
    scorep_f_begin SCOREP_F_BEGIN | scorep_f_oabegin SCOREP_F_OABEGIN => runtime::enter;
    scorep_f_rewindbegin SCOREP_F_REWINDBEGIN => runtime::set_rewind_point;
}

// The short second names leave room for a conversion in a line of fixed-form source.
export! {
    scorep_f_regionenter SCOREP_F_REGIONENTER (handle: Handle) {
        runtime::enter(RegionId(number_in(handle)));
    }

    scorep_f_regionend SCOREP_F_REGIONEND | scorep_f_oaend SCOREP_F_OAEND (handle: Handle) {
        runtime::leave(RegionId(number_in(handle)));
    }

    partitur_f_group PARTITUR_F_GROUP (handle: Handle, group: Characters, length: Length) {
        region::set_group(RegionId(number_in(handle)), group.with(length));
    }

    scorep_f_regionbynamebegin SCOREP_F_REGIONBYNAMEBEGIN (
        name: Characters, region_type: Integer, file: Characters, line: Integer,
        name_length: Length, file_length: Length
    ) {
        runtime::enter(site(name.with(name_length), region_type, file.with(file_length), line).region_by_name());
    }

    scorep_f_regionbynameend SCOREP_F_REGIONBYNAMEEND (name: Characters, length: Length) {
        runtime::leave(region::named(name.with(length)));
    }

    scorep_f_rewindregionend SCOREP_F_REWINDREGIONEND (handle: Handle, rewind: Logical) {
        runtime::check_rewind_point(RegionId(number_in(handle)), is_true(rewind));
    }

    scorep_f_parameterint64 SCOREP_F_PARAMETERINT64 (
        handle: Handle, name: Characters, value: Option<&i64>, length: Length
    ) {
        with_value(value, |value| parameter::set_signed(handle, name.with(length), value));
    }

    partitur_f_parameter32 PARTITUR_F_PARAMETER32 (
        handle: Handle, name: Characters, value: Option<&i32>, length: Length
    ) {
        with_value(value, |value| parameter::set_signed(handle, name.with(length), value.into()));
    }

    scorep_f_parameteruint64 SCOREP_F_PARAMETERUINT64 (
        handle: Handle, name: Characters, value: Option<&u64>, length: Length
    ) {
        with_value(value, |value| parameter::set_unsigned(handle, name.with(length), value));
    }

    scorep_f_parameterstring SCOREP_F_PARAMETERSTRING (
        handle: Handle, name: Characters, value: Characters, name_length: Length, value_length: Length
    ) {
        parameter::set_text(handle, name.with(name_length), value.with(value_length));
    }

    scorep_f_initmetric SCOREP_F_INITMETRIC (
        handle: Handle, name: Characters, unit: Characters, metric_type: Integer, _context: Integer,
        name_length: Length, unit_length: Length
    ) {
        if let Some(handle) = handle.or_else(|| missing("the address of a metric handle")) {
            let metric = metric::define(name.with(name_length), unit.with(unit_length), or_zero(metric_type));
            handle.set(metric.0.into());
        }
    }

    scorep_f_metricint64 SCOREP_F_METRICINT64 | partitur_f_int64 PARTITUR_F_INT64 (
        handle: Handle, value: Option<&i64>
    ) {
        record_metric(handle, value, Value::Signed);
    }

    scorep_f_metricuint64 SCOREP_F_METRICUINT64 | partitur_f_uint64 PARTITUR_F_UINT64 (
        handle: Handle, value: Option<&u64>
    ) {
        record_metric(handle, value, Value::Unsigned);
    }

    scorep_f_metricdouble SCOREP_F_METRICDOUBLE | partitur_f_real64 PARTITUR_F_REAL64 (
        handle: Handle, value: Option<&f64>
    ) {
        record_metric(handle, value, Value::Float);
    }

    partitur_f_int32 PARTITUR_F_INT32 (handle: Handle, value: Option<&i32>) {
        record_metric(handle, value, |value| Value::Signed(value.into()));
    }

    partitur_f_real32 PARTITUR_F_REAL32 (handle: Handle, value: Option<&f32>) {
        record_metric(handle, value, |value| Value::Float(value.into()));
    }

    scorep_f_carttopologycreate SCOREP_F_CARTTOPOLOGYCREATE (
        handle: Handle, name: Characters, rank: Integer, length: Length
    ) {
        topology::create(handle, name.with(length), or_zero(rank));
    }

    scorep_f_carttopologyadddim SCOREP_F_CARTTOPOLOGYADDDIM (
        handle: Handle, size: Integer, periodic: Logical, name: Characters, length: Length
    ) {
        let size = or_zero(size).cast_signed();
        topology::add_dimension(number_in(handle), size, is_true(periodic), name.with(length));
    }

    scorep_f_carttopologyinit SCOREP_F_CARTTOPOLOGYINIT (handle: Handle) {
        topology::initialise(number_in(handle));
    }

    scorep_f_carttopologysetcoords SCOREP_F_CARTTOPOLOGYSETCOORDS | partitur_f_coords PARTITUR_F_COORDS (
        handle: Handle, count: Integer, coordinates: *const i32
    ) {
        let count = if coordinates.is_null() { 0 } else { or_zero(count) };
        // SAFETY: the index is below `count`, and the caller's array has that many elements.
        topology::set_coordinates(number_in(handle), count, |index| unsafe { coordinates.add(index).read() });
    }

    scorep_f_enablerecording SCOREP_F_ENABLERECORDING () {
        runtime::set_recording(true);
    }

    scorep_f_disablerecording SCOREP_F_DISABLERECORDING () {
        runtime::set_recording(false);
    }

    scorep_f_recordingenabled SCOREP_F_RECORDINGENABLED (is_on: Option<&mut u32>) {
        if let Some(is_on) = is_on {
            *is_on = runtime::is_recording().into();
        }
    }
}

// SAFETY: the prefix keeps the name from clashing, and the module binds to it with this signature.
#[unsafe(no_mangle)]
extern "C" fn partitur_f_is_recording() -> bool {
    runtime::is_recording()
}
