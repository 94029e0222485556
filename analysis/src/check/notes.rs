//! The rules for markers and thumbnails.

use foldhash::HashSet;
use partitur_otf2::*;

use super::Place;
use super::judge::{Judge, flag};

/// Returns how many markers there are.
pub fn check_markers(archive: &Archive, judge: &mut Judge<'_>) -> u64 {
    judge.place = |moment| Place::Marker(moment.number);
    judge.now.number = 0;
    let (mut defined, mut count) = (HashSet::default(), 0);
    let mut check = |record| {
        judge.advance(0);
        match record? {
            MarkerRecord::MarkerDefinition(MarkerDefinition { id, .. }) => {
                if !defined.insert(id) {
                    flag!(judge, DuplicateId, "Marker {id} is defined again");
                }
            }
            MarkerRecord::Marker(marker) => {
                count += 1;
                if !defined.contains(&marker.definition) {
                    flag!(
                        judge,
                        Reference,
                        "Marker {} is not defined before this",
                        marker.definition
                    );
                }
                if let Some(kind) = scope_kind(marker.scope_kind) {
                    judge.reference(Reference {
                        kind,
                        id: marker.scope,
                    });
                }
            }
            _ => flag!(judge, UnknownRecord, "a marker record"),
        }
        Ok(())
    };
    if let Err(error) = archive
        .markers()
        .and_then(|mut records| records.try_for_each(|record: Result<_>| check(record)))
    {
        flag!(judge, Unreadable, "{error}");
    }
    count
}

fn scope_kind(scope: MarkerScope) -> Option<IdKind> {
    match scope {
        MarkerScope::COMM => Some(IdKind::Comm),
        // The others are the scopes of metrics, moved up to make room for GLOBAL.
        MarkerScope(number) => super::definitions::scope_kind(MetricScope(number.checked_sub(1)?)),
    }
}

/// Returns how many thumbnails could be opened.
pub fn check_thumbnails(archive: &Archive, judge: &mut Judge<'_>) -> u64 {
    judge.place = |moment| Place::Thumbnail(moment.number as u32);
    for number in 0..archive.anchor().thumbnails {
        judge.now.number = number.into();
        match archive
            .thumbnail(number)
            .map(|records| check_thumbnail(judge, records))
        {
            Ok(Ok(())) => {}
            Ok(Err(error)) => flag!(judge, Unreadable, "{error}"),
            // A damaged anchor may state billions.
            Err(error) => {
                flag!(judge, Unreadable, "{error}");
                return number.into();
            }
        }
    }
    archive.anchor().thumbnails.into()
}

fn check_thumbnail(
    judge: &mut Judge<'_>,
    mut records: RecordReader<ThumbnailRecord>,
) -> Result<()> {
    let Some(ThumbnailRecord::ThumbnailHeader(header)) = records.next().transpose()? else {
        flag!(judge, Thumbnail, "it does not begin with a header");
        return Ok(());
    };
    if let Some(kind) = column_kind(header.kind) {
        header
            .definitions
            .iter()
            .for_each(|&id| judge.reference(Reference { kind, id }));
    }
    let (columns, mut samples) = (header.definitions.len(), 0u64);
    for record in records {
        match record? {
            ThumbnailRecord::ThumbnailSample(ThumbnailSample { values, .. }) => {
                samples += 1;
                if values.len() != columns {
                    flag!(
                        judge,
                        Thumbnail,
                        "a sample has {} values; the header states {columns}",
                        values.len()
                    );
                }
            }
            ThumbnailRecord::ThumbnailHeader(_) => {
                flag!(judge, Thumbnail, "it has a second header")
            }
            _ => flag!(judge, UnknownRecord, "a thumbnail record"),
        }
    }
    if samples != u64::from(header.samples) {
        flag!(
            judge,
            Thumbnail,
            "it has {samples} samples; the header states {}",
            header.samples
        );
    }
    Ok(())
}

fn column_kind(thumbnail: ThumbnailType) -> Option<IdKind> {
    Some(match thumbnail {
        ThumbnailType::REGION => IdKind::Region,
        ThumbnailType::METRIC => IdKind::MetricMember,
        ThumbnailType::ATTRIBUTES => IdKind::Attribute,
        ThumbnailType::COMM => IdKind::Comm,
        ThumbnailType::RMA_WIN => IdKind::RmaWin,
        ThumbnailType::IO_HANDLE => IdKind::IoHandle,
        _ => return None,
    })
}
