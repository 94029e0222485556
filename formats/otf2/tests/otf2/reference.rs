//! Every record type, in both directions, against libotf2 3.2. See `libotf2.py`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use partitur_otf2::*;

use crate::support::{libotf2, rewrite, scratch};

pub const LOCATIONS: [LocationId; 3] =
    [LocationId(0), LocationId(1 << 32), LocationId(u64::MAX - 1)];

fn text(field: Field<'_>) -> String {
    match field {
        Field::Unsigned(number) => number.to_string(),
        Field::Signed(number) => number.to_string(),
        Field::Float(number) => number.to_bits().to_string(),
        Field::Text(text) => text.bytes().map(|byte| format!("{byte:02x}")).collect(),
        Field::Reference(reference) => reference.id.to_string(),
        Field::Symbol(symbol) => symbol.value.to_string(),
        Field::Value(Value::F32(number)) => format!("9:{}", number.to_bits()),
        Field::Value(value) => format!("{}:{}", value.value_type().0, text(value.field())),
        Field::List(len) => len.to_string(),
        other => panic!("{other:?}"),
    }
}

/// The lines that `libotf2.py list` prints.
#[derive(Default)]
struct Listing(Vec<String>);

impl Listing {
    fn line(&mut self, file: &str, name: &str, fields: BTreeMap<&str, Vec<String>>) {
        let fields = fields
            .iter()
            .map(|(name, parts)| format!(" {name}={}", parts.join(",")));
        self.0
            .push(format!("{file} {name}{}", String::from_iter(fields)));
    }

    fn record(&mut self, file: &str, record: &dyn Fields, mut fields: BTreeMap<&str, Vec<String>>) {
        record.fields(&mut |name, field| fields.entry(name).or_default().push(text(field)));
        let name = if record.name() == "MarkerDefinition" {
            "DefMarker"
        } else {
            record.name()
        };
        self.line(file, name, fields);
    }

    fn all<T: Fields>(&mut self, file: &str, records: Result<RecordReader<T>>) {
        records
            .unwrap()
            .for_each(|record| self.record(file, &record.unwrap(), BTreeMap::new()));
    }

    fn timed(&mut self, file: &str, record: Record<'_, impl Fields>) {
        let mut attributes = vec![record.attributes.len().to_string()];
        attributes.extend(
            record
                .attributes
                .iter()
                .map(|entry| format!("{}:{}", entry.id, text(Field::Value(entry.value)))),
        );
        self.record(
            file,
            &record.event,
            [("@", vec![record.time.to_string()]), ("+", attributes)].into(),
        );
    }

    fn of(archive: &Archive) -> Vec<String> {
        let (mut listing, anchor) = (Self::default(), archive.anchor());
        let fields = [
            ("MachineName", Field::Text(&anchor.machine_name)),
            ("Creator", Field::Text(&anchor.creator)),
            ("Description", Field::Text(&anchor.description)),
            ("TraceId", Field::Unsigned(anchor.trace_id)),
            ("NumberOfLocations", Field::Unsigned(anchor.locations)),
            (
                "NumberOfGlobalDefinitions",
                Field::Unsigned(anchor.global_definitions),
            ),
            (
                "NumberOfSnapshots",
                Field::Unsigned(anchor.snapshots.into()),
            ),
            (
                "NumberOfThumbnails",
                Field::Unsigned(anchor.thumbnails.into()),
            ),
        ];
        let properties = anchor
            .properties
            .iter()
            .map(|(name, value)| (name, Field::Text(value)));
        listing.line(
            "Anchor",
            "Anchor",
            properties
                .chain(fields)
                .map(|(name, field)| (name, vec![text(field)]))
                .collect(),
        );
        listing.all("GlobalDef", archive.global_definitions());
        for location in LOCATIONS {
            listing.all("Def", archive.local_definitions(location));
            archive
                .events(location)
                .unwrap()
                .for_each(|record| listing.timed("Evt", record))
                .unwrap();
            let mut snapshots = archive.snapshots(location).unwrap().unwrap();
            while let Some(record) = snapshots.next().unwrap() {
                listing.timed("Snap", record);
            }
        }
        listing.all("Marker", archive.markers());
        (0..anchor.thumbnails).for_each(|number| listing.all("Thumb", archive.thumbnail(number)));
        listing.0
    }
}

fn assert_same<'a>(ours: impl Iterator<Item = &'a str> + Clone, theirs: &str) {
    for (ours, theirs) in ours.clone().zip(theirs.lines()) {
        assert!(ours == theirs, "\n  ours {ours:.600}\ntheirs {theirs:.600}");
    }
    assert_eq!(ours.count(), theirs.lines().count());
}

#[test]
fn every_record_goes_both_ways() {
    let ((original, _), (_rewritten, layout)) = (scratch(), scratch());
    libotf2("write", original.path(), &[]);
    let (expected, archive) = (
        libotf2("list", original.path(), &[]),
        Archive::open(&original).unwrap(),
    );

    assert_same(Listing::of(&archive).iter().map(String::as_str), &expected);
    rewrite(&archive, &LOCATIONS, &layout);
    assert_same(libotf2("list", layout.directory(), &[]).lines(), &expected);

    let kinds: HashSet<Vec<_>> = expected
        .lines()
        .map(|line| line.split(' ').take(2).collect())
        .collect();
    for (file, table) in [
        ("Evt", Event::KINDS),
        ("GlobalDef", Definition::KINDS),
        ("Def", LocalDefinition::KINDS),
        ("Thumb", ThumbnailRecord::KINDS),
    ] {
        for (_, name) in table {
            assert!(kinds.contains(&vec![file, name]), "{name} was not tested");
        }
    }
    let count = |file| kinds.iter().filter(|kind| kind[0] == file).count();
    assert_eq!([count("Evt"), count("Snap"), count("Marker")], [83, 20, 2]);
}

macro_rules! check_enums {
    ($line:expr, $($name:ident)*) => {{
        let [name, number, word, stored] = $line;
        match name {
            $(stringify!($name) => {
                let symbol = $name(number.parse().unwrap());
                assert_eq!(symbol.to_string(), word, "{name}");
                assert_eq!(text(Field::Value(symbol.into())), stored, "{name}");
                assert_eq!($name::try_from(Value::from(symbol)), Ok(symbol));
                assert!($name::try_from(Value::U64(0)).is_err());
            })*
            _ => panic!("{name} is missing"),
        }
    }};
}

#[test]
fn every_enumerator_has_the_name_number_and_attribute_type_of_libotf2() {
    let listing = libotf2("enums", Path::new(""), &[]);
    assert!(listing.lines().count() > 250);
    for line in listing.lines() {
        check_enums! { <[&str; 4]>::try_from(Vec::from_iter(line.split(' '))).unwrap(),
            Base Boolean CartPeriodicity CollectiveOp CollectiveRoot CommFlag FileSubstrate FileType
            GroupFlag GroupType InterruptGeneratorMode IoAccessMode IoCreationFlag IoHandleFlag
            IoOperationFlag IoOperationMode IoParadigmClass IoParadigmFlag IoParadigmProperty
            IoSeekOption IoStatusFlag LocationGroupType LocationType LockType MappingType
            MeasurementMode MetricMode MetricOccurrence MetricScope MetricTiming MetricType
            MetricValueProperty Paradigm ParadigmClass ParadigmProperty ParameterType RecorderKind
            RegionFlag RegionRole RmaAtomicType RmaSyncLevel RmaSyncType RmaWinFlag
            SystemTreeDomain TaskGenerationNumber ThumbnailType Type
        }
    }
    assert_eq!(
        IoStatusFlag(0x1006).to_string(),
        "APPEND|NON_BLOCKING|0x1000"
    );
    assert_eq!(Paradigm(200).to_string(), "200");
}
