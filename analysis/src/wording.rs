//! Numbers and names as people compare them, for the sentences of findings and for tables.

use std::borrow::Cow;

/// What stands between the regions of a call path.
pub const SEPARATOR: &str = " > ";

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

/// A path without its folders, but for the last where every Rust module has a file of that name.
pub fn file_name(path: &str) -> &str {
    let is_common = ["/mod.rs", "/lib.rs", "/main.rs"]
        .iter()
        .any(|it| path.ends_with(it));
    let slash = path.rmatch_indices('/').nth(is_common.into());
    slash.map_or(path, |(index, _)| &path[index + 1..])
}

/// A long name without its parameters and template arguments, which in C++ can fill lines.
///
/// ```
/// # use partitur_analysis::wording::brief_name;
/// let name = "std::map<int, std::pair<int, long> >::operator[](int const&) const";
/// assert_eq!(brief_name(name), "std::map<…>::operator[]");
/// ```
pub fn brief_name(name: &str) -> Cow<'_, str> {
    const LONG: usize = 30;
    if name.len() <= LONG {
        return name.into();
    }
    let (mut brief, mut depth) = (String::new(), 0_usize);
    for (index, character) in name.char_indices() {
        let follows_name =
            || !brief.is_empty() && !brief.ends_with([':', ' ']) && !brief.ends_with("operator");
        match character {
            '<' | '(' if depth > 0 => depth += 1,
            '>' | ')' if depth > 0 && !name[..index].ends_with('-') => depth -= 1,
            _ if depth > 0 => {}
            '(' if follows_name() => depth = 1,
            '<' if follows_name() && !brief.ends_with('<') => {
                brief += "<…>";
                depth = 1;
            }
            _ => brief.push(character),
        }
    }
    match depth {
        0 => brief.trim_end_matches(" const").to_owned().into(),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_arguments_are_taken_off_a_name() {
        for (name, brief) in [
            (
                "(anonymous namespace)::Grid::operator()(int, int)",
                "(anonymous namespace)::Grid::operator()",
            ),
            (
                "operator<<(std::ostream&, Grid<double> const&)",
                "operator<<",
            ),
            (
                "<grid::Strip<T> as core::ops::Drop>::drop",
                "<grid::Strip<…> as core::ops::Drop>::drop",
            ),
            (
                "!$omp critical (arrival) @openmp.c:19",
                "!$omp critical (arrival) @openmp.c:19",
            ),
            (
                "iterate for as long as residual<limit",
                "iterate for as long as residual<limit",
            ),
        ] {
            assert_eq!(brief_name(name), brief);
        }
    }

    #[test]
    fn a_module_keeps_its_folder() {
        let names = ["/a/b/x.c", "/a/png/mod.rs", "src/lib.rs", "x"].map(file_name);
        assert_eq!(names, ["x.c", "png/mod.rs", "src/lib.rs", "x"]);
    }
}
