//! Plugin libraries written against `scorep/SCOREP_MetricPlugins.h`.
//!
//! A library is never unloaded, since its threads and exit handlers may outlive the measurement.
//! The descriptions that it returns are never freed: plugins keep pointers into them, and some
//! return static strings.

use std::ffi::{CStr, CString, c_char};
use std::sync::OnceLock;
use std::{mem, ptr, slice};

use super::{Clock, CounterId, MetricPlugin, Phase, PluginError};
use crate::{Base, Metric, Mode, Scope, Timing, Value, ValueType};

/// `SCOREP_Metric_Plugin_Info`
#[repr(C)]
struct Info {
    version: u32,
    run_per: u32,
    sync: u32,
    delta_t: u64,
    initialize: Option<unsafe extern "C" fn() -> i32>,
    finalize: Option<unsafe extern "C" fn()>,
    get_event_info: Option<unsafe extern "C" fn(*mut c_char) -> *const Properties>,
    add_counter: Option<unsafe extern "C" fn(*mut c_char) -> i32>,
    get_current_value: Option<unsafe extern "C" fn(i32) -> u64>,
    get_optional_value: Option<unsafe extern "C" fn(i32, *mut u64) -> bool>,
    set_clock_function: Option<unsafe extern "C" fn(Clock)>,
    get_all_values: Option<unsafe extern "C" fn(i32, *mut *mut [u64; 2]) -> u64>,
    synchronize: Option<unsafe extern "C" fn(bool, u32)>,
    reserved: [u64; 92],
}

const _: () = assert!(size_of::<Info>() == 832);

/// `SCOREP_Metric_Plugin_MetricProperties`
#[repr(C)]
struct Properties {
    name: *mut c_char,
    description: *const c_char,
    mode: u32,
    value_type: u32,
    base: u32,
    exponent: i64,
    unit: *const c_char,
}

// The header's enumerations, in its order.
const SCOPES: [Scope; 4] = [Scope::Thread, Scope::Process, Scope::Host, Scope::Once];
const TIMINGS: [Timing; 4] = [
    Timing::Strict,
    Timing::Synchronous,
    Timing::AsyncEvent,
    Timing::Async,
];
const VALUE_TYPES: [ValueType; 3] = [ValueType::Signed, ValueType::Unsigned, ValueType::Double];
const BASES: [Base; 2] = [Base::Binary, Base::Decimal];
const MODES: [Mode; 10] = [
    Mode::AccumulatedStart,
    Mode::AccumulatedPoint,
    Mode::AccumulatedLast,
    Mode::AccumulatedNext,
    Mode::AbsolutePoint,
    Mode::AbsoluteLast,
    Mode::AbsoluteNext,
    Mode::RelativePoint,
    Mode::RelativeLast,
    Mode::RelativeNext,
];

/// The plugin's own string for a metric, which it gets back in `add_counter`.
struct Name(*mut c_char);

// SAFETY: only the plugin looks behind the pointer, and the interface has all threads pass it.
unsafe impl Send for Name {}
// SAFETY: as for `Send`.
unsafe impl Sync for Name {}

/// What `initialize` found out.
#[derive(Default)]
struct Answers {
    names: Vec<Name>,
    rejected: Vec<(String, String)>,
}

pub(crate) struct Library {
    name: String,
    tokens: Vec<String>,
    info: Info,
    scope: Scope,
    timing: Timing,
    answers: OnceLock<Answers>,
}

impl Library {
    /// Loads `lib<name>.so` from the loader's search path. `tokens` select its metrics.
    pub fn load(name: &str, tokens: Vec<String>) -> Result<Self, String> {
        if tokens.is_empty() {
            let setting = name.to_ascii_uppercase().escape_debug().to_string();
            return Err(format!(
                "SCOREP_METRIC_{setting} names none of the plugin's metrics"
            ));
        }
        let text = |text: String| CString::new(text).map_err(|error| error.to_string());
        let file = text(format!("lib{name}.so"))?;
        let entry = text(format!("SCOREP_MetricPlugin_{name}_get_info"))?;
        // SAFETY: the user asked for this library, and the interface fixes its entry's signature.
        let info = unsafe {
            let library = libc::dlopen(file.as_ptr(), libc::RTLD_NOW);
            let entry = if library.is_null() {
                library
            } else {
                libc::dlsym(library, entry.as_ptr())
            };
            if entry.is_null() {
                let cause = string(libc::dlerror()).unwrap_or_default();
                return Err(format!(
                    "the plugin cannot be loaded ({})",
                    cause.escape_debug()
                ));
            }
            mem::transmute::<*mut libc::c_void, unsafe extern "C" fn() -> Info>(entry)()
        };

        let scope = choose(&SCOPES, info.run_per, "run_per")?;
        let timing = choose(&TIMINGS, info.sync, "sync")?;
        let reader = match timing {
            Timing::Strict => ("get_current_value", info.get_current_value.is_some()),
            Timing::Synchronous => ("get_optional_value", info.get_optional_value.is_some()),
            Timing::AsyncEvent | Timing::Async if info.set_clock_function.is_none() => {
                ("set_clock_function", false)
            }
            Timing::AsyncEvent | Timing::Async => ("get_all_values", info.get_all_values.is_some()),
        };
        let required = [
            ("get_event_info", info.get_event_info.is_some()),
            ("add_counter", info.add_counter.is_some()),
            reader,
        ];
        if let Some((function, _)) = required.into_iter().find(|(_, is_there)| !is_there) {
            return Err(format!("the plugin lacks the function {function}"));
        }
        Ok(Self {
            name: name.into(),
            tokens,
            info,
            scope,
            timing,
            answers: OnceLock::new(),
        })
    }

    /// The tokens and metrics that `initialize` could not use, each with the reason.
    pub fn rejected(&self) -> &[(String, String)] {
        self.answers.get().map_or(&[], |answers| &answers.rejected)
    }

    fn describe(&self, token: &str) -> &[Properties] {
        let (Some(get_event_info), Ok(token)) = (self.info.get_event_info, CString::new(token))
        else {
            return &[];
        };
        // SAFETY: the plugin may change and keep the token. It returns null, or an array that
        // ends with a null name and stays valid.
        unsafe {
            let first = get_event_info(token.into_raw());
            if first.is_null() {
                return &[];
            }
            let count = (0..)
                .take_while(|&index| !(*first.add(index)).name.is_null())
                .count();
            slice::from_raw_parts(first, count)
        }
    }
}

impl Properties {
    fn metric(&self, name: &str) -> Result<Metric, String> {
        // SAFETY: the plugin's strings are null or terminated.
        let (description, unit) = unsafe { (string(self.description), string(self.unit)) };
        let plain = Metric::new(name);
        Ok(Metric {
            description: description.unwrap_or_default(),
            unit: unit.unwrap_or(plain.unit),
            value_type: choose(&VALUE_TYPES, self.value_type, "value_type")?,
            mode: choose(&MODES, self.mode, "mode")?,
            base: choose(&BASES, self.base, "base")?,
            exponent: self.exponent,
            ..plain
        })
    }
}

impl MetricPlugin for Library {
    fn name(&self) -> &str {
        &self.name
    }

    fn scope(&self) -> Scope {
        self.scope
    }

    fn timing(&self) -> Timing {
        self.timing
    }

    fn interval(&self) -> u64 {
        self.info.delta_t
    }

    fn initialize(&self, clock: Clock) -> Result<Vec<Metric>, PluginError> {
        // SAFETY: these are the first calls, in the interface's order.
        let status = unsafe {
            if let Some(set_clock_function) = self.info.set_clock_function {
                set_clock_function(clock);
            }
            self.info.initialize.map_or(0, |initialize| initialize())
        };
        if status != 0 {
            return Err(format!("initialize returned {status}").into());
        }
        let (mut metrics, mut answers) = (Vec::new(), Answers::default());
        for token in &self.tokens {
            let described = self.describe(token);
            if described.is_empty() {
                let reason = format!("the plugin {} has no such metric", self.name.escape_debug());
                answers.rejected.push((token.clone(), reason));
            }
            for properties in described {
                // SAFETY: the plugin's strings are terminated.
                let name = unsafe { string(properties.name) }.unwrap_or_default();
                match properties.metric(&name) {
                    Ok(metric) => {
                        metrics.push(metric);
                        answers.names.push(Name(properties.name));
                    }
                    Err(reason) => answers.rejected.push((name, reason)),
                }
            }
        }
        self.answers.get_or_init(|| answers);
        Ok(metrics)
    }

    fn add_counter(&self, index: usize) -> Option<CounterId> {
        let name = self.answers.get()?.names.get(index)?;
        // SAFETY: the name is the plugin's own.
        unsafe { self.info.add_counter?(name.0) }.try_into().ok()
    }

    fn current_value(&self, id: CounterId) -> Option<Value> {
        let mut bits = 0;
        // SAFETY: the id came from `add_counter`, and `bits` is a valid place for the result.
        unsafe {
            if self.timing == Timing::Strict {
                bits = self.info.get_current_value?(id as i32);
            } else if !self.info.get_optional_value?(id as i32, &mut bits) {
                return None;
            }
        }
        Some(Value::Bits(bits))
    }

    fn take_values(&self, id: CounterId, record: &mut dyn FnMut(u64, Value)) {
        let Some(get_all_values) = self.info.get_all_values else {
            return;
        };
        let mut pairs = ptr::null_mut();
        // SAFETY: the id came from `add_counter`. The plugin leaves null, or hands over that many
        // pairs in memory from `malloc`.
        unsafe {
            let count = get_all_values(id as i32, &mut pairs);
            if !pairs.is_null() {
                for &[time, bits] in slice::from_raw_parts(pairs, count as usize) {
                    record(time, Value::Bits(bits));
                }
                libc::free(pairs.cast());
            }
        }
    }

    fn synchronize(&self, phase: Phase, is_responsible: bool) {
        // Version 0 of the interface had reserved space here.
        if let Some(synchronize) = self.info.synchronize.filter(|_| self.info.version > 0) {
            let mode = match phase {
                Phase::Begin => 0,
                Phase::End => 2,
            };
            // SAFETY: the plugin is initialised.
            unsafe { synchronize(is_responsible, mode) };
        }
    }

    fn finalize(&self) {
        if let Some(finalize) = self.info.finalize {
            // SAFETY: the plugin is initialised, and its guard starts no call after this one.
            unsafe { finalize() };
        }
    }
}

fn choose<T: Copy>(choices: &[T], number: u32, field: &str) -> Result<T, String> {
    let choice = choices.get(number as usize).copied();
    choice.ok_or_else(|| format!("the plugin gives the unknown value {number} for {field}"))
}

/// # Safety
/// `text` is null or a terminated string.
unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    Some(text.to_string_lossy().into_owned())
}
