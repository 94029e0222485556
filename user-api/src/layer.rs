//! The spans of the crate `tracing` as regions.

use crate::region::{Description, Name, Site, Target};
use crate::runtime;
use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use tracing_core::Subscriber;
use tracing_core::span::{Attributes, Id};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

/// Makes each span of the crate `tracing` one visit of a region with the span's name.
///
/// The region is open while the span is entered, on the thread that entered it, and in one call
/// tree with all other regions. Fields and events are not recorded.
///
/// ```no_run
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry().with(partitur::SpanLayer).init();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanLayer;

struct Visit {
    target: Target,
    is_counted: AtomicBool,
}

fn with_visit<S>(span: &Id, context: &Context<S>, action: impl FnOnce(&Visit))
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    if !runtime::is_off()
        && let Some(span) = context.span(span)
        && let Some(visit) = span.extensions().get()
    {
        action(visit);
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for SpanLayer {
    fn on_new_span(&self, attributes: &Attributes, span: &Id, context: Context<S>) {
        if runtime::is_off() {
            return;
        }
        let about = attributes.metadata();
        let (file, line) = (about.file().unwrap_or(""), about.line().unwrap_or(0));
        let name = Name::Qualified {
            name: about.name(),
            path: about.target(),
        };
        let target = Site::new(name, Description::new(0, file, line)).target();
        if let Some(span) = context.span(span).filter(|_| target.is_measured()) {
            let is_counted = AtomicBool::new(false);
            // Not `insert`, which panics if this layer is in the subscriber twice.
            span.extensions_mut().replace(Visit { target, is_counted });
        }
    }

    fn on_enter(&self, span: &Id, context: Context<S>) {
        with_visit(span, &context, |visit| {
            // `on_exit` takes the guard's place.
            mem::forget(match visit.is_counted.swap(true, Relaxed) {
                true => visit.target.resume(),
                false => visit.target.enter(),
            });
        });
    }

    fn on_exit(&self, span: &Id, context: Context<S>) {
        with_visit(span, &context, |visit| visit.target.leave());
    }
}
