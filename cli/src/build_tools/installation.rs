//! This program's installed tree, and the flags that lead a compiler to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::options::Options;
use crate::packaging::carried::{self, Check, SHARED_LIBRARY};

/// What the static library needs from the system.
const SYSTEM_LIBRARIES: [&str; 5] = ["-lpthread", "-ldl", "-lrt", "-lutil", "-lm"];

/// Compilers that spell a flag in their own way.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Usual,
    Nvcc,
    IbmFortran,
}

pub struct Installation {
    pub prefix: PathBuf,
}

impl Installation {
    /// The tree that this program carries, or else the one around it.
    pub fn find() -> Result<Self> {
        Self::checking(Check::LastFile)
    }

    /// The same, and a carried tree gets back any files that it has lost.
    pub fn whole() -> Result<Self> {
        Self::checking(Check::EveryFile)
    }

    fn checking(check: Check) -> Result<Self> {
        carried::unpacked(check)?.map_or_else(Self::around, |prefix| Ok(Self { prefix }))
    }

    /// Nothing records the prefix, so the tree can be moved.
    fn around() -> Result<Self> {
        let program = std::env::current_exe()?;
        let around = program.ancestors().nth(2).map(|prefix| Self {
            prefix: prefix.into(),
        });
        around
            .filter(|tree| tree.shared_library().exists())
            .with_context(|| {
                format!(
                    "there is no ../{SHARED_LIBRARY} beside {}; in partitur's checkout, run \
                     `cargo xtask install --prefix DIR` and use DIR/bin/partitur, or run \
                     `CARRY_PARTITUR_LIBRARIES=yes cargo install --path cli`",
                    program.display()
                )
            })
    }

    pub fn shared_library(&self) -> PathBuf {
        self.prefix.join(SHARED_LIBRARY)
    }

    /// Programs include both `<scorep/SCOREP_User.h>` and `"SCOREP_User.inc"`.
    pub fn compile_flags(&self, options: &Options, dialect: Dialect) -> Vec<OsString> {
        let mut flags = ["include", "include/scorep"]
            .map(|folder| self.flag("-I", folder))
            .to_vec();
        if options.user {
            flags.push(match dialect {
                Dialect::IbmFortran => "-WF,-DSCOREP_USER_ENABLE".into(),
                _ => "-DSCOREP_USER_ENABLE".into(),
            });
        }
        flags
    }

    /// Where the linker finds the library, and the program after it.
    pub fn search_flags(&self, options: &Options, dialect: Dialect) -> Vec<OsString> {
        let mut flags = vec![self.flag("-L", "lib")];
        // A static program that has a run path crashes in the C library's start-up code.
        if !options.link_statically {
            flags.push(match dialect {
                Dialect::Nvcc => self.flag("-Xlinker=-rpath,", "lib"),
                _ => self.flag("-Wl,-rpath,", "lib"),
            });
        }
        flags
    }

    fn flag(&self, flag: &str, folder: impl AsRef<Path>) -> OsString {
        let mut flag = OsString::from(flag);
        flag.push(self.prefix.join(folder));
        flag
    }
}

/// A program that calls nothing of ours needs the shared library too, for what it stands in for.
pub fn libraries(options: &Options, dialect: Dialect) -> Vec<OsString> {
    if options.link_statically {
        ["-l:libpartitur.a"]
            .iter()
            .chain(&SYSTEM_LIBRARIES)
            .map(Into::into)
            .collect()
    } else {
        let pass = if dialect == Dialect::Nvcc {
            "-Xlinker="
        } else {
            "-Wl,"
        };
        vec![
            format!("{pass}--push-state,--no-as-needed,-Bdynamic").into(),
            "-lpartitur".into(),
            format!("{pass}--pop-state").into(),
        ]
    }
}
