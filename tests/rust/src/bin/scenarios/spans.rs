//! The `tracing` layer.

use crate::futures::{complete, give_way};
use tracing::{Instrument, info_span};
use tracing_subscriber::prelude::*;

#[partitur::instrument]
fn native() {
    info_span!("inside").in_scope(|| {});
}

pub(crate) fn spans() {
    let subscriber = tracing_subscriber::registry().with(partitur::SpanLayer);
    tracing::subscriber::set_global_default(subscriber).unwrap();
    for id in 0..3 {
        let _request = info_span!("request", id).entered();
        native();
    }
    drop(info_span!("never entered"));
    complete(give_way().instrument(info_span!("future")));
    let shared = info_span!("shared");
    shared.in_scope(|| {});
    let other = std::thread::spawn(move || shared.in_scope(native));
    other.join().unwrap();
}
