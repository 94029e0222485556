//! The rules for a location's snapshots.

use partitur_otf2::{Archive, Result, Snapshot};

use super::judge::{Judge, flag};
use super::{Place, Rule};

/// A snapshot whose End is still to come.
struct Open {
    time: u64,
    stated: u64,
    found: u64,
}

/// Returns how many snapshots the judge's location has; `events` is its number of events.
pub fn check(archive: &Archive, judge: &mut Judge<'_>, events: Option<u64>) -> u64 {
    (judge.place, judge.now.number, judge.now.time) = (Place::Snapshot, 0, 0);
    let (place, stated) = (
        Place::Location(judge.now.location),
        u64::from(archive.anchor().snapshots),
    );
    let mut count = 0;
    match read(archive, judge, events, &mut count) {
        Err(error) => judge
            .findings
            .add(Rule::Unreadable, place, format_args!("{error}")),
        Ok(()) if count > stated => {
            let message = format_args!("it has {count} snapshots; the anchor states {stated}");
            judge.findings.add(Rule::Anchor, place, message);
        }
        Ok(()) => {}
    }
    count
}

fn read(
    archive: &Archive,
    judge: &mut Judge<'_>,
    events: Option<u64>,
    count: &mut u64,
) -> Result<()> {
    let Some(mut reader) = archive.snapshots(judge.now.location)? else {
        return Ok(());
    };
    let mut open = None::<Open>;
    while let Some(record) = reader.next()? {
        let time = record.time;
        judge.advance(time);
        judge.attributes(record.attributes);
        match record.event {
            Snapshot::Start { records } => {
                *count += 1;
                if open
                    .replace(Open {
                        time,
                        stated: records,
                        found: 0,
                    })
                    .is_some()
                {
                    flag!(judge, Snapshot, "a snapshot starts inside another");
                }
                continue;
            }
            Snapshot::End { resume_at } => {
                end(judge, open.take(), resume_at, events);
                continue;
            }
            Snapshot::Event {
                original_time,
                event,
            } => {
                judge.references(&event);
                if original_time > time {
                    flag!(
                        judge,
                        Snapshot,
                        "it holds an event from the later time {original_time}"
                    );
                }
            }
            _ => flag!(judge, UnknownRecord, "a snapshot record"),
        }
        match &mut open {
            Some(snapshot) => snapshot.found += 1,
            None => flag!(judge, Snapshot, "a record lies outside any snapshot"),
        }
    }
    if open.is_some() {
        flag!(judge, Snapshot, "the last snapshot has no End");
    }
    Ok(())
}

fn end(judge: &mut Judge<'_>, open: Option<Open>, resume_at: u64, events: Option<u64>) {
    let Some(Open {
        time,
        stated,
        found,
    }) = open
    else {
        return flag!(judge, Snapshot, "a snapshot ends that has not started");
    };
    if stated != found {
        flag!(
            judge,
            Snapshot,
            "the snapshot has {found} records; its Start states {stated}"
        );
    }
    if time != judge.now.time {
        flag!(
            judge,
            Snapshot,
            "the snapshot started at the different time {time}"
        );
    }
    if let Some(events) = events.filter(|events| resume_at > events + 1) {
        flag!(
            judge,
            Snapshot,
            "reading is to resume at event {resume_at} of {events}"
        );
    }
}
