//! Parameters. A handle has the runtime's number in its low half, and in its high half a hash of
//! the name and type that it stands for: language bindings use one variable for all names.

use crate::handle::Variable;
use crate::text::{Text, missing, warn_of_encoding};
use foldhash::fast::FixedState;
use partitur_runtime::{self as runtime, ParameterId, ValueType};
use std::hash::{BuildHasher, Hasher};

/// The whole handle, once it is settled that nothing is measured.
const IGNORED: u64 = ParameterId::IGNORED.0 as u64;

/// Never all zeros or all ones, as the high half of an unused handle is.
#[inline(always)]
fn tag(name: &[u8], value_type: ValueType) -> u64 {
    let mut hasher = FixedState::with_seed(value_type as u64).build_hasher();
    hasher.write(name);
    hasher.finish() >> 34 | 1 << 30
}

#[inline(always)]
fn resolve(
    variable: Option<&Variable>,
    name: impl Text,
    value_type: ValueType,
) -> Option<ParameterId> {
    let variable = variable.or_else(|| missing("the address of a parameter handle"))?;
    let handle = variable.get();
    if handle == IGNORED {
        return None;
    }
    let name = name.required("the name of a parameter")?;
    Some(if handle >> 32 == tag(name, value_type) {
        ParameterId(handle as u32)
    } else {
        define(variable, name, value_type)
    })
}

#[cold]
#[inline(never)]
fn define(variable: &Variable, name: &[u8], value_type: ValueType) -> ParameterId {
    warn_of_encoding(name);
    let parameter = runtime::define_parameter(name, value_type);
    match parameter {
        ParameterId::UNDEFINED => {}
        ParameterId::IGNORED => variable.set(IGNORED),
        _ => variable.set(tag(name, value_type) << 32 | u64::from(parameter.0)),
    }
    parameter
}

#[inline(always)]
pub fn set_signed(variable: Option<&Variable>, name: impl Text, value: i64) {
    if let Some(parameter) = resolve(variable, name, ValueType::Signed) {
        runtime::set_parameter(parameter, value.cast_unsigned());
    }
}

#[inline(always)]
pub fn set_unsigned(variable: Option<&Variable>, name: impl Text, value: u64) {
    if let Some(parameter) = resolve(variable, name, ValueType::Unsigned) {
        runtime::set_parameter(parameter, value);
    }
}

#[inline(always)]
pub fn set_text<T: Text>(variable: Option<&Variable>, name: T, value: T) {
    if let Some(parameter) = resolve(variable, name, ValueType::Text)
        && let Some(value) = value.required("the value of a parameter")
    {
        runtime::set_text_parameter(parameter, value);
    }
}
