//! Numbers at the precision that people compare, for the sentences of findings and for tables.

/// Three digits and a unit, as in `12.3 ms`.
pub fn seconds(seconds: f64) -> String {
    if seconds == 0.0 {
        return "0".into();
    }
    // 0.9995 and more would be rounded to 1000 of the next smaller unit.
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let unit = units
        .into_iter()
        .find(|(size, _)| seconds.abs() >= 0.9995 * size);
    let (size, name) = unit.unwrap_or((1e-9, "ns"));
    format!("{} {name}", three_digits(seconds / size))
}

/// Three digits and a decimal unit, as in `1.50 MB`.
pub fn bytes(bytes: f64) -> String {
    let units = [
        (1e15, "PB"),
        (1e12, "TB"),
        (1e9, "GB"),
        (1e6, "MB"),
        (1e3, "kB"),
    ];
    match units
        .into_iter()
        .find(|(size, _)| bytes.abs() >= 0.9995 * size)
    {
        Some((size, name)) => format!("{} {name}", three_digits(bytes / size)),
        None => format!("{bytes:.0} B"),
    }
}

/// A part of a whole, as in `12.3%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A number with its noun, as in `2 processes`.
pub fn of(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// A number of at least 0.1, with three significant digits or all of its whole part.
pub fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995, 0.9995]
        .iter()
        .take_while(|&&limit| value.abs() < limit)
        .count();
    format!("{value:.decimals$}")
}

/// A path without its folders.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A long name without its parameters, which in C++ can fill lines.
pub fn brief_name(name: &str) -> &str {
    const LONG: usize = 30;
    match name.split_once('(') {
        Some((start, _))
            if name.len() > LONG
                && !start.is_empty()
                && !start.ends_with([':', ' '])
                && !start.ends_with("operator") =>
        {
            start
        }
        _ => name,
    }
}
