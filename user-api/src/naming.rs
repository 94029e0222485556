//! The name of a function's region, from the path that the compiler gives it.
//!
//! Nothing here allocates: the function may be the program's allocator, or a signal handler.

use arrayvec::ArrayString;

type Buffer = ArrayString<512>;

/// The path of the function around the static whose closure has the type name `marker`.
pub fn function_path(marker: &str) -> &str {
    let mut path = marker
        .rsplit_once("::SITE")
        .map_or(marker, |(path, _)| path);
    // The body of an async function is a closure.
    while let Some(outer) = path.strip_suffix("::{{closure}}") {
        path = outer;
    }
    path
}

/// `solve`, `Grid::solve` or `<Grid as Solver>::solve`, unless that is very long.
pub fn short_name(path: &str, module: &str) -> Option<Buffer> {
    let path = (path.strip_prefix(module))
        .and_then(|rest| rest.strip_prefix("::"))
        .unwrap_or(path);
    let mut name = Buffer::new();
    let Some((header, method)) = path.strip_prefix('<').and_then(split_at_closing) else {
        push_unqualified(&mut name, path, 0)?;
        return Some(name);
    };
    // An impl block outside its type's module is written `<impl Type>` or `<impl Trait for Type>`.
    let (owner, interface) = match header.strip_prefix("impl ") {
        Some(header) => (header.split_once(" for "))
            .map_or((header, None), |(interface, owner)| {
                (owner, Some(interface))
            }),
        None => (header.rsplit_once(" as ")).map_or((header, None), |(owner, interface)| {
            (owner, Some(interface))
        }),
    };
    if let Some(interface) = interface {
        for part in ["<", owner, " as ", interface, ">"] {
            push_unqualified(&mut name, part, 1)?;
        }
    } else {
        push_unqualified(&mut name, owner, 1)?;
    }
    push_unqualified(&mut name, method, 0)?;
    Some(name)
}

/// What comes before and after the `>` that closes a `<` in front of `text`.
fn split_at_closing(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    let end = (0..text.len()).find(|&at| {
        depth += nesting(&text.as_bytes()[..=at]);
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// How the last byte of `text` changes the depth of angle brackets.
fn nesting(text: &[u8]) -> i32 {
    match text {
        [.., b'<'] => 1,
        [.., b'-', b'>'] => 0,
        [.., b'>'] => -1,
        _ => 0,
    }
}

/// Appends `text` without the modules of the types in it, which are those inside angle brackets,
/// and without lists of arguments that are all placeholders.
fn push_unqualified(name: &mut Buffer, mut text: &str, mut depth: i32) -> Option<()> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = text.chars().next() {
        let after_word = text.trim_start_matches(is_word);
        let after_placeholders = (text.strip_prefix("<_").or(text.strip_prefix("<'_")))
            .map(|list| list.trim_start_matches(['_', '\'', ',', ' ']))
            .and_then(|rest| rest.strip_prefix('>'));
        let after_module = after_word.strip_prefix("::").filter(|_| depth > 0);
        let after_closure = text.strip_prefix("{{closure}}::");
        let after_module = after_module.filter(|_| is_word(first));
        if let Some(rest) = after_placeholders.or(after_closure).or(after_module) {
            text = rest;
            continue;
        }
        let length = (text.len() - after_word.len()).max(first.len_utf8());
        name.try_push_str(&text[..length]).ok()?;
        depth += nesting(name.as_bytes());
        text = &text[length..];
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_what_tells_functions_apart() {
        for (path, name) in [
            ("app::io::read", "read"),
            ("app::io::read::inner", "read::inner"),
            ("app::io::read::{{closure}}::inner", "read::inner"),
            ("app::io::größe", "größe"),
            ("app::io::File::read", "File::read"),
            ("app::io::File<'_, _>::read", "File::read"),
            (
                "app::io::File<alloc::vec::Vec<u8>>::read",
                "File<Vec<u8>>::read",
            ),
            ("app::io::<impl app::Grid<_>>::read", "Grid::read"),
            (
                "<app::io::File as std::io::Read>::read",
                "<File as Read>::read",
            ),
            (
                "app::io::<impl a::Read for b::File>::read",
                "<File as Read>::read",
            ),
            ("<fn() -> a::B as a::Job>::run", "<fn() -> B as Job>::run"),
            ("<_ as a::Job>::run", "<_ as Job>::run"),
            ("<dyn a::Job>::run", "dyn Job::run"),
        ] {
            assert_eq!(short_name(path, "app::io").as_deref(), Some(name));
        }
    }

    #[test]
    fn a_very_long_name_is_not_cut() {
        assert_eq!(short_name(&"x".repeat(600), "app"), None);
    }
}
