//! Real programs, beside what strace sees of them.

use super::*;

/// The bytes that the system calls of `command` move, in the scratch directory.
fn by_strace(scratch: &Scratch, command: &[&str]) -> Bytes {
    let calls = "read,write,readv,writev,pread64,pwrite64,copy_file_range,sendfile";
    let strace = scratch.command("strace").env("LC_ALL", "C");
    let strace = strace.args(["-y", "-s0", "-o", "calls", "-e", calls]);
    strace.args(command).ok();
    let mut bytes = Bytes::new();
    for line in std::fs::read_to_string(scratch.join("calls"))
        .unwrap()
        .lines()
    {
        let result = line.rsplit("= ").next().unwrap().parse::<u64>();
        let sides: &[usize] = match line.split('(').next().unwrap() {
            "copy_file_range" => &[0, 1],
            "sendfile" => &[1, 0],
            name if name.contains("read") => &[0],
            _ => &[1],
        };
        let paths = line
            .split('<')
            .skip(1)
            .filter_map(|it| it.split('>').next());
        for (path, &side) in paths.zip(sides) {
            let moved = *result.as_ref().unwrap_or(&0);
            bytes.entry(relative(scratch, path)).or_default()[side] += moved;
        }
    }
    bytes
}

/// `made` are the files that a run must not find.
#[track_caller]
fn assert_as_strace(scratch: &Scratch, command: &[&str], made: &[&str]) -> Bytes {
    let expected = by_strace(scratch, command);
    made.iter()
        .for_each(|file| std::fs::remove_file(scratch.join(file)).unwrap());
    measure(scratch, command[0]).args(&command[1..]).ok();
    let [expected, found] = [expected, checked(scratch)].map(|bytes| {
        let moved = local(bytes).into_iter();
        Bytes::from_iter(moved.filter(|(_, bytes)| *bytes != [0, 0]))
    });
    assert_eq!(found, expected);
    found
}

#[test]
fn dd_tar_and_cp_agree_with_strace() {
    let scratch = Scratch::new();
    for (name, size) in [
        ("tree/a", 100_001),
        ("tree/deep/b &1.", 7),
        ("tree/deep/c", 0),
    ] {
        scratch.write(name, vec![b'x'; size]);
    }
    let dd = [
        "dd",
        "if=tree/a",
        "of=blocks",
        "ibs=777",
        "obs=4096",
        "skip=2",
    ];
    let bytes = assert_as_strace(&scratch, &dd, &[]);
    assert_eq!(bytes, table([("tree/a", 98_447, 0), ("blocks", 0, 98_447)]));
    let bytes = assert_as_strace(&scratch, &["tar", "-cvf", "tree.tar", "tree"], &[]);
    assert_eq!((bytes.len(), bytes["tree/deep/b &1."]), (3, [7, 0]));
    let bytes = assert_as_strace(
        &scratch,
        &["tar", "-xf", "tree.tar", "-C", "tree/deep"],
        &[],
    );
    assert_eq!(bytes["tree/deep/tree/a"], [0, 100_001]);
    let bytes = assert_as_strace(
        &scratch,
        &["cp", "--reflink=never", "tree/a", "copy"],
        &["copy"],
    );
    assert_eq!(bytes["copy"], [0, 100_001]);
}

#[test]
fn fortran_agrees_with_strace() {
    let scratch = Scratch::new();
    build(&scratch, "gfortran", "records.f90");
    let bytes = assert_as_strace(&scratch, &["./app"], &["formatted", "direct"]);
    assert!(
        bytes.len() == 3 && bytes["unformatted"][1] > 3 * 320_000,
        "{bytes:?}"
    );
}

#[test]
fn the_libraries_of_cpp_and_rust_agree_with_strace() {
    for (compiler, source) in [("g++ -std=c++17", "streams.cpp"), ("rustc", "files.rs")] {
        let scratch = Scratch::new();
        build(&scratch, compiler, source);
        let bytes = assert_as_strace(&scratch, &["./app"], &["numbers", "copy"]);
        let both = [("numbers", 20_004, 20_004), ("copy", 20_004, 20_004)];
        assert_eq!(bytes, table(both));
    }
}

#[test]
fn sampling_and_memory_recording_add_no_files() {
    let scratch = Scratch::new();
    scratch.write("input", [0; 300_000]);
    let run = scratch.measure("partitur").env("LC_ALL", "C");
    let run = run.args(["run", "--io", "--sample", "--memory", "dd", "status=none"]);
    run.args(["if=input", "of=output", "bs=10"]).ok();
    let mut bytes = checked(&scratch);
    // The standard streams.
    bytes.retain(|path, _| path != "/dev/null" && !path.contains("/.tmp"));
    assert_eq!(
        bytes,
        table([("input", 300_000, 0), ("output", 0, 300_000)])
    );
}

#[test]
fn wide_streams_do_not_pass_for_unused() {
    let scratch = Scratch::new();
    scratch.write("text", "live\n");
    let finished = measure(&scratch, "rev").arg("text").ok();
    assert_eq!(finished.stdout, "evil\n");
    assert!(finished.stderr.contains("wide-character"), "{finished}");
}
