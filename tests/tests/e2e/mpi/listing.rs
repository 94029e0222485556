//! The events of a trace as `otf2-print` reads them, in the short form of `expect.h`.

use std::path::Path;

use partitur_tests::otf2_print;

/// Their numbers are the recorder's choice. `partitur check` sees that they pair up.
const UNSHOWN_FIELDS: [&str; 5] = ["Handle", "Request", "Matching", "Matching Id", "Group"];
/// These say nothing by themselves.
const UNSHOWN_EVENTS: [&str; 5] = [
    "MPI_COLLECTIVE_BEGIN",
    "RMA_COLLECTIVE_BEGIN",
    "NON_BLOCKING_COLLECTIVE_REQUEST",
    "PROGRAM_",
    "BUFFER_FLUSH",
];

/// `"name" <id>`, `rank ("thread" <location>)`, a set or a plain word.
fn short(value: &str) -> String {
    if let Some(quoted) = value.strip_prefix('"') {
        let name = quoted.split('"').next().unwrap();
        return name.rsplit('/').next().unwrap().into();
    }
    match value
        .strip_suffix(">)")
        .and_then(|value| value.split_once(" ("))
    {
        Some((rank, location)) => match location.rsplit('<').next().unwrap() {
            world_rank if world_rank == rank => rank.into(),
            world_rank => format!("{rank}@{world_rank}"),
        },
        None => value.replace(' ', ""),
    }
}

/// Each event of a location but Enter and Leave, as `REGION: EVENT VALUES`.
pub fn events(anchor: &Path, location: u64) -> Vec<String> {
    let listing = otf2_print(anchor, &["--location", &location.to_string()]);
    let (mut open, mut events) = (Vec::new(), Vec::new());
    let lines = listing
        .lines()
        .skip_while(|line| !line.starts_with("---"))
        .skip(1);
    for line in lines.filter(|line| line.starts_with(char::is_uppercase)) {
        let words: Vec<_> = line.split_whitespace().collect();
        let (kind, mut values) = (words[0], Vec::<(String, String)>::new());
        for part in words[3..].join(" ").split(", ") {
            match (part.split_once(": "), values.last_mut()) {
                (Some((name, value)), _) => values.push((name.into(), value.into())),
                (None, Some((_, set))) => *set += &format!(",{part}"),
                (None, None) => {}
            }
        }
        let is_shown = |name: &String| !UNSHOWN_FIELDS.contains(&name.as_str());
        let mut values = values
            .iter()
            .filter(|(name, _)| is_shown(name))
            .map(|(_, value)| short(value));
        match kind {
            "ENTER" => open.extend(values),
            "LEAVE" => assert_eq!(open.pop(), values.next()),
            _ if UNSHOWN_EVENTS.iter().any(|start| kind.starts_with(start)) => {}
            _ => {
                let event: Vec<_> = [kind.into()].into_iter().chain(values).collect();
                events.push(format!(
                    "{}: {}",
                    open.last().map_or("", String::as_str),
                    event.join(" ")
                ));
            }
        }
    }
    events
}
