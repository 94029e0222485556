//! Damaged profiles give errors that say where.

use partitur_cube::*;

use crate::foreign::{pack, repack};
use crate::generate::Profile;

fn profile() -> Profile {
    Profile::random(3, &[ValueType::Double, ValueType::TauAtomic], 1)
}

fn read_all(cubex: Vec<u8>) -> Result<(), Error> {
    let reader = Reader::from_bytes(cubex)?;
    for metric in 0..reader.definitions().metrics.len() {
        let mut rows = reader.rows(metric)?;
        for node in 0..reader.definitions().call_nodes.len() {
            rows.get(node)?;
        }
    }
    Ok(())
}

fn error_after(compressed: bool, member: usize, edit: impl Fn(&mut Vec<u8>)) -> String {
    let mut members = repack(&profile(), false, compressed);
    edit(&mut members[member].1);
    read_all(pack(&members)).unwrap_err().to_string()
}

#[test]
fn every_cut_is_noticed() {
    let cubex = profile().to_bytes();
    let end = cubex.iter().rposition(|&byte| byte != 0).unwrap();
    for length in (512..end).step_by(64).chain([0]) {
        let error = read_all(cubex[..length].to_vec()).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::CutOff), "{length}: {error}");
    }
}

#[test]
fn other_files_are_not_called_damaged() {
    for content in [b"hello".to_vec(), b"hello".repeat(500)] {
        assert!(matches!(
            read_all(content).unwrap_err().kind,
            ErrorKind::NotCubex
        ));
    }
}

#[test]
fn errors_name_the_member_and_offset() {
    let expect = |error: String, part: &str| assert!(error.contains(part), "{error}");
    expect(
        error_after(false, 0, |data| data.push(0)),
        "of 0.data: the profile is damaged: expected",
    );
    expect(
        error_after(false, 1, |index| index[22..26].fill(0x7f)),
        "byte 22 of 0.index",
    );
    expect(
        error_after(false, 1, |index| index[18..22].fill(0xff)),
        "0.index: the profile is cut off",
    );
    expect(
        error_after(true, 0, |data| data[11..19].fill(0xff)),
        "byte 19 of 0.data",
    );
    expect(
        error_after(true, 0, |data| *data.last_mut().unwrap() ^= 1),
        "0.data: the profile is damaged",
    );
    expect(error_after(false, 4, |xml| xml.truncate(58)), "anchor.xml");
    let replace = |old: &'static str, new: &'static str| {
        move |xml: &mut Vec<u8>| *xml = String::from_utf8_lossy(xml).replace(old, new).into()
    };
    expect(
        error_after(false, 4, replace("calleeId=\"0", "calleeId=\"99")),
        "region that is not defined",
    );
    expect(
        error_after(false, 4, replace("region id=\"1\"", "region id=\"0\"")),
        "defined twice",
    );
    expect(
        error_after(false, 4, replace(">DOUBLE<", ">QUAD<")),
        "unknown value type QUAD",
    );
}

#[test]
fn random_damage_is_refused_or_harmless() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for compressed in [false, true] {
        let cubex = pack(&repack(&profile(), compressed, compressed));
        for _ in 0..300 {
            let mut damaged = cubex.clone();
            (0..4).for_each(|_| damaged[rng.usize(..cubex.len())] = rng.u8(..));
            refused += usize::from(read_all(damaged).is_err());
        }
    }
    assert!((100..600).contains(&refused), "{refused}");
}
