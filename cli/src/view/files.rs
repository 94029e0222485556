//! The table of files.

use std::collections::BTreeSet;

use partitur_analysis::io::{File, Files, Transfers};
use serde_json::{Value, json};

/// The `most` first files. Their request sizes are counted in classes that all have in common.
pub fn fields(files: &Files, most: usize) -> Value {
    let files = &files.files[..most.min(files.files.len())];
    let sizes = files.iter().flat_map(|it| [&it.read, &it.write]);
    let powers: BTreeSet<_> = sizes
        .flat_map(|it| &it.sizes)
        .map(|it| power(it.up_to))
        .collect();
    let powers = powers.first().map_or(0..0, |&least| {
        least..1 + powers.last().copied().unwrap_or(least)
    });
    let transfers = |transfers: &Transfers| {
        let mut sizes = vec![0; powers.len()];
        for class in &transfers.sizes {
            sizes[(power(class.up_to) - powers.start) as usize] = class.calls;
        }
        json!({
            "bytes": transfers.bytes,
            "calls": transfers.calls,
            "bandwidth": transfers.bandwidth(),
            "sizes": sizes,
        })
    };
    let entry = |file: &File| {
        json!({
            "path": file.path,
            "interface": file.interface,
            "processes": file.processes,
            "seconds": file.seconds(),
            "read": transfers(&file.read),
            "write": transfers(&file.write),
        })
    };
    json!({
        "files": Value::from_iter(files.iter().map(entry)),
        "sizeClasses": Value::from_iter(powers.clone().map(|power| 1_u64 << power)),
    })
}

fn power(size: u64) -> u32 {
    size.max(1).ilog2()
}
