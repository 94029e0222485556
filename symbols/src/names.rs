//! From the symbols that compilers make to the names that people wrote.

use cpp_demangle::Symbol;

/// What GCC and Clang put into the names of the functions that they make of OpenMP constructs.
const OUTLINED: [&[u8]; 3] = [b"._omp_", b".omp_", b"__omp_outlined"];

/// Whether the compiler has made this function of an OpenMP construct.
pub fn is_outlined(symbol: &[u8]) -> bool {
    let has = |part: &&[u8]| symbol.windows(part.len()).any(|window| window == *part);
    OUTLINED.iter().any(has)
}

/// The symbol without what an optimiser adds to its copies, such as `.constprop.0`.
pub fn source_symbol(symbol: &[u8]) -> &[u8] {
    // Rust's older mangling has dots inside its names.
    let mut dots = (1..symbol.len()).filter(|&at| symbol[at] == b'.');
    let mut ends = dots.clone().chain([symbol.len()]);
    let rusts_end = ends.find(|&end| ends_in_hash(&symbol[..end]));
    &symbol[..rusts_end.or_else(|| dots.next()).unwrap_or(symbol.len())]
}

/// Rust's older symbols are valid C++ ones, so only the hash at their end tells them apart.
fn ends_in_hash(symbol: &[u8]) -> bool {
    (symbol.len().checked_sub(20)).is_some_and(|at| symbol[at..].starts_with(b"17h"))
}

/// Whether a [`source_symbol`] is a C++ one.
pub fn is_cpp(symbol: &[u8]) -> bool {
    symbol.starts_with(b"_Z") && !ends_in_hash(symbol)
}

/// Flang writes each scope in lower case after a capital: `M` for a module, `P` for the procedure.
fn flang_name(scopes: &str) -> Option<String> {
    let is_mark = |c: char| c.is_ascii_uppercase();
    let (around, name) = scopes.split_once('P')?;
    (!name.is_empty() && !name.contains(is_mark)).then_some(())?;
    // As with gfortran, a contained procedure has its own name alone.
    let in_module = around.strip_prefix('M').filter(|_| !around.contains('F'));
    Some(match in_module.and_then(|it| it.split(is_mark).next()) {
        Some(module) => format!("{module}::{name}"),
        None => name.into(),
    })
}

fn fortran_name(symbol: &str, file: &str) -> Option<String> {
    if let Some(scopes) = symbol.strip_prefix("_Q") {
        return flang_name(scopes);
    }
    if let Some((module, name)) = (symbol.strip_prefix("__")).and_then(|it| it.split_once("_MOD_"))
    {
        return Some(format!("{module}::{name}"));
    }
    let extension = file.rsplit_once('.')?.1.to_ascii_lowercase();
    let is_fortran = ["f", "for", "ftn", "f77", "f90", "f95", "f03", "f08"].contains(&&*extension);
    let name = symbol.strip_suffix('_').filter(|name| !name.ends_with('_'));
    name.filter(|_| is_fortran).map(String::from)
}

fn demangled(symbol: &str, file: &str) -> Option<String> {
    let has_hash = ends_in_hash(symbol.as_bytes());
    match rustc_demangle::try_demangle(symbol) {
        Ok(name) if has_hash || symbol.starts_with("_R") => Some(format!("{name:#}")),
        _ if symbol.starts_with("_Z") => Symbol::new(symbol).ok()?.demangle().ok(),
        _ => fortran_name(symbol, file),
    }
}

/// The name of a C, C++, Fortran or Rust function, from its symbol and, if known, its source file.
pub fn function_name(symbol: &[u8], file: &str) -> Vec<u8> {
    let symbol = source_symbol(symbol);
    let name = str::from_utf8(symbol)
        .ok()
        .and_then(|it| demangled(it, file));
    name.map_or_else(|| symbol.into(), String::into_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_become_the_names_in_the_source() {
        for (symbol, file, name) in [
            ("main", "", "main"),
            ("f", "", "f"),
            ("solve.constprop.0.isra.0", "a.c", "solve"),
            ("flush_", "a.c", "flush_"),
            ("flush_", "a.F90", "flush"),
            ("MAIN__", "a.f", "MAIN__"),
            ("__grid_MOD_relax", "", "grid::relax"),
            ("_QMgridPrelax", "", "grid::relax"),
            ("_QMgridScoarsePrelax", "", "grid::relax"),
            ("_QMgridFsolvePstep", "", "step"),
            ("_QQmain", "", "_QQmain"),
            ("_ZN4Grid5relaxEid.cold", "", "Grid::relax(int, double)"),
            (
                "_Z3maxIdET_S0_S0_",
                "",
                "double max<double>(double, double)",
            ),
            (
                "_ZN4grid5relax17h0123456789abcdefE.llvm.7",
                "",
                "grid::relax",
            ),
            ("_ZN4a..b1c17h0123456789abcdefE", "", "a::b::c"),
            (
                "_ZN4once22f$u7b$vtable.shim$u7d$17h0123456789abcdefE",
                "",
                "once::f{vtable.shim}",
            ),
            ("_Zebra", "", "_Zebra"),
            ("", "", ""),
        ] {
            assert_eq!(function_name(symbol.as_bytes(), file), name.as_bytes());
        }
    }

    #[test]
    fn a_damaged_symbol_has_the_name_of_its_source() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let mut symbol = *b"_ZN4Grid5relaxIdEEvRKSt6vectorIT_SaIS2_EE.isra.0";
            for _ in 0..random.usize(1..4) {
                symbol[random.usize(..symbol.len())] = random.choice(*b"._0N9EIS\xff").unwrap();
            }
            let source = source_symbol(&symbol);
            assert!(symbol.starts_with(source) && !source.is_empty());
            assert_eq!(function_name(&symbol, ""), function_name(source, ""));
        }
    }

    #[test]
    fn outlined_functions_are_known_by_name() {
        for symbol in [
            "main._omp_fn.0",
            ".omp_outlined..3",
            ".omp_task_entry.",
            "f.omp_outlined",
        ] {
            assert!(is_outlined(symbol.as_bytes()), "{symbol}");
        }
        assert!(!is_outlined(b"my_omp_helper"));
    }
}
