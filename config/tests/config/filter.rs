use std::ffi::CString;

use partitur_config::Filter;

use crate::jumble;

const EXAMPLE: &str = r"# keeps the solver
SCOREP_FILE_NAMES_BEGIN
  EXCLUDE */vendor/* INCLUDE */vendor/solver.c
SCOREP_FILE_NAMES_END
SCOREP_REGION_NAMES_BEGIN
  EXCLUDE get_* MPI_Test*# polling
          halo\ swap step\#[0-3] MANGLED _ZN3std* DEMANGLED std::*
  INCLUDE get_total
SCOREP_REGION_NAMES_END
";

fn clean(text: &str) -> Filter {
    let (filter, warnings) = Filter::parse(text.as_bytes(), "f");
    assert_eq!(warnings, [""; 0], "{text}");
    filter
}

#[test]
fn only_a_rule_that_names_a_call_excludes_it() {
    let rules = b"SCOREP_REGION_NAMES_BEGIN EXCLUDE MPI_Test* * *_Wait INCLUDE *any SCOREP_REGION_NAMES_END";
    let (filter, _) = Filter::parse(rules, "f");
    let excluded = ["MPI_Testall", "MPI_Testany", "MPI_Wait"]
        .map(|name| filter.excludes_call(name.as_bytes()));
    assert_eq!(excluded, [true, false, false]);
}

#[test]
fn the_example_means_what_it_says() {
    let filter = clean(EXAMPLE);
    for (name, mangled, file, excluded) in [
        ("solve", "", "", false),
        ("get_cell", "", "a.c", true),
        ("get_total", "", "a.c", false),
        ("get_total", "", "/x/vendor/a.c", true),
        ("solve", "", "/x/vendor/./b/..//solver.c", false),
        ("solve", "", "../../vendor/../a.c", false),
        ("MPI_Testall", "", "", true),
        ("polling", "", "", false),
        ("halo swap", "", "", true),
        ("step#3", "", "", true),
        ("step#4", "", "", false),
        ("sort", "_ZN3std4sortE", "", true),
        ("_ZN3std4sortE", "", "", true),
        ("sort", "std::sort", "", false),
    ] {
        let verdict = filter.excludes(name.as_bytes(), mangled.as_bytes(), file.as_bytes());
        assert_eq!(verdict, excluded, "{name} {mangled} {file}");
    }
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    for text in [
        format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n\r\n")),
        EXAMPLE.replace('\n', "\r"),
        EXAMPLE.replace("  ", "\u{a0}\t"),
        EXAMPLE
            .replace("EXCLUDE", "exclude")
            .replace("INCLUDE", "Include"),
        EXAMPLE.replace("SCOREP_REGION_NAMES_END\n", ""),
    ] {
        assert_eq!(clean(&text), clean(EXAMPLE), "{text}");
    }
}

#[test]
fn a_bad_filter_gives_line_and_cause_and_excludes_nothing() {
    for (from, to, cause) in [
        (
            "SCOREP_FILE_NAMES_BEGIN",
            "",
            r#"line 3: found "EXCLUDE" where SCOREP_REGION_NAMES_BEGIN"#,
        ),
        (
            "EXCLUDE get",
            "get",
            r#"line 6: found "get_*" where EXCLUDE"#,
        ),
        (
            "SCOREP_FILE_NAMES_END",
            "",
            "line 5: found \"SCOREP_REGION_NAMES_BEGIN\"",
        ),
        ("INCLUDE */", "MANGLED */", "line 3: found \"MANGLED\""),
        (
            "get_total",
            "get_total \\",
            "line 8: a backslash ends the line",
        ),
        ("keeps", "k\0e\0", "UTF-16"),
    ] {
        let (filter, warnings) = Filter::parse(EXAMPLE.replace(from, to).as_bytes(), "f");
        assert!(filter.is_empty());
        assert!(
            warnings.len() == 1 && warnings[0].contains(cause),
            "{warnings:?}"
        );
    }
    assert!(Filter::load("/no/such/file".as_ref()).1[0].contains("No such file"));
    assert!(Filter::load("/dev/zero".as_ref()).1[0].contains("larger than 64 MiB"));
}

#[test]
fn a_pattern_that_looks_like_a_mistake_is_kept_and_questioned() {
    for (word, advice) in [
        ("include", "write INCLUDE"),
        ("INCLDUE", "write INCLUDE"),
        ("\"a", "quotes"),
    ] {
        let text = EXAMPLE.replace("INCLUDE get", &format!("{word} get"));
        let (filter, warnings) = Filter::parse(text.as_bytes(), "f");
        assert!(filter.excludes(word.as_bytes(), b"", b""));
        assert!(
            warnings[0].contains("line 8") && warnings[0].contains(advice),
            "{warnings:?}"
        );
    }
}

#[allow(unsafe_code)]
fn fnmatch(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (CString::new(pattern).unwrap(), CString::new(name).unwrap());
    // SAFETY: both strings are terminated and outlive the call.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), 0) == 0 }
}

#[test]
fn the_last_rule_that_fnmatch_accepts_decides() {
    let pattern_pieces = [
        "a",
        "b",
        "1",
        "/",
        "*",
        "*",
        "?",
        "[ab]",
        "[!a]",
        "[^0-9]",
        "[]a]",
        "[a-]",
        "[[:digit:]b]",
        r"\*",
        r"\ ",
        r"\[",
        r"[\]]",
        "]",
    ];
    let name_pieces = ["a", "a", "b", "1", "/", "*", " ", "[", "]", "-"];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let rules: Vec<_> = (0..random.usize(1..5))
            .map(|_| {
                let unclosed = if random.u8(..10) == 0 { "[" } else { "" };
                (
                    random.bool(),
                    jumble(&mut random, &pattern_pieces, 4) + unclosed,
                )
            })
            .collect();
        let mut text = String::from("SCOREP_REGION_NAMES_BEGIN\n");
        for (excludes, pattern) in &rules {
            text += &format!(
                "{} {pattern}\n",
                if *excludes { "EXCLUDE" } else { "INCLUDE" }
            );
        }
        let filter = clean(&text);
        for _ in 0..30 {
            let name = jumble(&mut random, &name_pieces, 4);
            let last = rules.iter().rfind(|(_, pattern)| fnmatch(pattern, &name));
            let expected = last.is_some_and(|(excludes, _)| *excludes);
            assert_eq!(
                filter.excludes(name.as_bytes(), b"", b""),
                expected,
                "{name:?} in {text}"
            );
        }
    }
}
