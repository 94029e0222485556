//! The entry points for C and C++; `SCOREP_User_Functions.h` documents them.

use crate::handle::{Variable, number};
use crate::metric::{self, Value};
use crate::region::{self, Site};
use crate::text::{CText, missing};
use crate::{parameter, topology};
use partitur_runtime::{self as runtime, MetricId, RegionId};
use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Release;

/// One of the two pointers to Score-P's cache of the last file, which we have no use for.
type FileCache = *const c_void;

macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        // SAFETY: the prefix keeps the name from clashing, and the header declares this signature.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body
    )*};
}

/// Entry points that define a region on first use, and then do `$action` with it.
macro_rules! export_with_site {
    ($($name:ident => $action:expr;)*) => {export! {$(
        fn $name(
            handle: Option<&Variable>, _name_cache: FileCache, _file_cache: FileCache,
            name: CText, region_type: u32, file: CText, line: u32
        ) {
            ($action)(region::kept_in(handle, move || Site { name, region_type, file, line }.region()));
        }
    )*}};
}

export_with_site! {
    SCOREP_User_RegionInit => |_| ();
    SCOREP_User_RegionBegin => runtime::enter;
    SCOREP_User_OaPhaseBegin => runtime::enter;
    SCOREP_User_RewindRegionBegin => runtime::set_rewind_point;
}

export! {
    fn SCOREP_User_RegionEnter(handle: u64) {
        runtime::enter(RegionId(number(handle)));
    }

    fn SCOREP_User_RegionEnd(handle: u64) {
        runtime::leave(RegionId(number(handle)));
    }

    fn SCOREP_User_OaPhaseEnd(handle: u64) {
        runtime::leave(RegionId(number(handle)));
    }

    fn SCOREP_User_RegionSetGroup(handle: u64, group: CText) {
        region::set_group(RegionId(number(handle)), group);
    }

    fn SCOREP_User_RegionByNameBegin(name: CText, region_type: u32, file: CText, line: u32) {
        runtime::enter(Site { name, region_type, file, line }.region_by_name());
    }

    fn SCOREP_User_RegionByNameEnd(name: CText) {
        runtime::leave(region::named(name));
    }

    fn SCOREP_User_RewindRegionEnter(handle: u64) {
        runtime::set_rewind_point(RegionId(number(handle)));
    }

    fn SCOREP_User_RewindRegionEnd(handle: u64, rewind: u8) {
        runtime::check_rewind_point(RegionId(number(handle)), rewind != 0);
    }

    fn SCOREP_User_ParameterInt64(handle: Option<&Variable>, name: CText, value: i64) {
        parameter::set_signed(handle, name, value);
    }

    fn SCOREP_User_ParameterUint64(handle: Option<&Variable>, name: CText, value: u64) {
        parameter::set_unsigned(handle, name, value);
    }

    fn SCOREP_User_ParameterString(handle: Option<&Variable>, name: CText, value: CText) {
        parameter::set_text(handle, name, value);
    }

    fn SCOREP_User_InitMetric(handle: Option<&AtomicU32>, name: CText, unit: CText, metric_type: u32, _context: i8) {
        if let Some(handle) = handle.or_else(|| missing("the address of a metric handle")) {
            handle.store(metric::define(name, unit, metric_type).0, Release);
        }
    }

    fn SCOREP_User_TriggerMetricInt64(handle: u32, value: i64) {
        metric::record(MetricId(handle), Value::Signed(value));
    }

    fn SCOREP_User_TriggerMetricUint64(handle: u32, value: u64) {
        metric::record(MetricId(handle), Value::Unsigned(value));
    }

    fn SCOREP_User_TriggerMetricDouble(handle: u32, value: f64) {
        metric::record(MetricId(handle), Value::Float(value));
    }

    fn SCOREP_User_CartTopologyCreate(handle: Option<&Variable>, name: CText, rank: u32) {
        topology::create(handle, name, rank);
    }

    fn SCOREP_User_CartTopologyAddDim(handle: u64, size: i32, periodic: u8, name: CText) {
        topology::add_dimension(number(handle), size, periodic != 0, name);
    }

    fn SCOREP_User_CartTopologyInit(handle: u64) {
        topology::initialise(number(handle));
    }

    // Variadic in C, which Rust cannot define. Linux passes such integers like declared ones, on
    // x86-64 and on aarch64, and only the first `count` are used.
    fn SCOREP_User_CartTopologySetCoords(
        handle: u64, count: u32,
        a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32, h: i32,
        i: i32, j: i32, k: i32, l: i32, m: i32, n: i32, o: i32, p: i32
    ) {
        let coordinates: [i32; topology::MAX_DIMENSIONS] = [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p];
        topology::set_coordinates(number(handle), count, |index| coordinates[index]);
    }

    fn SCOREP_User_EnableRecording() {
        runtime::set_recording(true);
    }

    fn SCOREP_User_DisableRecording() {
        runtime::set_recording(false);
    }

    fn SCOREP_User_RecordingEnabled() -> bool {
        runtime::is_recording()
    }

    fn SCOREP_GetExperimentDirName() -> *const c_char {
        runtime::experiment_directory().unwrap_or_default().as_ptr()
    }

    fn SCOREP_RegisterExitHandler() {
        // This starts the measurement, which registers its handler.
        runtime::experiment_directory();
    }

    fn SCOREP_FinalizeMeasurement() {
        runtime::finish();
    }
}
