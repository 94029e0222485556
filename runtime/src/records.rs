//! The OTF2 events that the recorder writes, other than a plain Enter and Leave.
//!
//! Each function encodes one event into `spare`, and returns its length.

use partitur_otf2::block::encode;
use partitur_otf2::{
    Attribute, AttributeId, Event, MeasurementMode, MetricId, MetricValue, ParameterId, RegionId,
    StringId,
};
use partitur_spool::ValueType;
use partitur_spool::layout::artificial;

#[inline(always)]
pub(crate) fn resume(spare: &mut [u8], time: u64, region: u32) -> Option<usize> {
    let resumed = Attribute::new(AttributeId(artificial::RESUMED_ATTRIBUTE), 1_u8);
    encode(
        spare,
        time,
        &[resumed],
        &Event::Enter {
            region: RegionId(region),
        },
    )
}

#[inline(always)]
pub(crate) fn parameter(
    spare: &mut [u8],
    time: u64,
    parameter: u32,
    value_type: ValueType,
    value: u64,
) -> Option<usize> {
    let parameter = ParameterId(parameter);
    match value_type {
        ValueType::Signed => encode(
            spare,
            time,
            &[],
            &Event::ParameterInt {
                parameter,
                value: value as i64,
            },
        ),
        ValueType::Text => encode(
            spare,
            time,
            &[],
            &Event::ParameterString {
                parameter,
                string: StringId(value as u32),
            },
        ),
        _ => encode(
            spare,
            time,
            &[],
            &Event::ParameterUnsignedInt { parameter, value },
        ),
    }
}

#[inline(always)]
pub(crate) fn user_metric(
    spare: &mut [u8],
    time: u64,
    metric: u32,
    value_type: ValueType,
    bits: u64,
) -> Option<usize> {
    let value = MetricValue {
        value_type: partitur_collect::metric_type(value_type),
        bits,
    };
    self::metric(spare, time, metric, &[value])
}

#[inline(always)]
pub(crate) fn metric(
    spare: &mut [u8],
    time: u64,
    id: u32,
    values: &[MetricValue],
) -> Option<usize> {
    encode(
        spare,
        time,
        &[],
        &Event::Metric {
            metric: MetricId(id),
            values,
        },
    )
}

pub(crate) fn measurement(spare: &mut [u8], time: u64, on: bool) -> Option<usize> {
    let mode = if on {
        MeasurementMode::ON
    } else {
        MeasurementMode::OFF
    };
    encode(spare, time, &[], &Event::MeasurementOnOff { mode })
}

pub(crate) fn buffer_flush(spare: &mut [u8], time: u64, stop_time: u64) -> Option<usize> {
    encode(spare, time, &[], &Event::BufferFlush { stop_time })
}

pub(crate) fn program_begin(
    spare: &mut [u8],
    time: u64,
    pid: u32,
    name: u32,
    arguments: &[u32],
) -> Option<usize> {
    let pid = Attribute::new(
        AttributeId(artificial::PROCESS_ID_ATTRIBUTE),
        u64::from(pid),
    );
    let arguments: Vec<StringId> = arguments.iter().copied().map(StringId).collect();
    encode(
        spare,
        time,
        &[pid],
        &Event::ProgramBegin {
            name: StringId(name),
            arguments: &arguments,
        },
    )
}
