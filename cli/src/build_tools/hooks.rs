//! The flags with which a compiler puts hooks into every function.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::compiler_line::CompilerLine;

/// What every compiler understands that has hooks at all. It instruments before inlining.
pub const PORTABLE: &str = "-finstrument-functions";

/// Commands whose first argument is the compiler.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];
/// The beginnings of flags that choose what a driver or an MPI wrapper compiles with, or for.
const CHOICES: [&str; 5] = ["--target=", "-cc=", "-cxx=", "-fc=", "-f90="];

/// How many of the arguments of `command` are still part of the compiler's name.
pub fn launched(command: &OsStr) -> usize {
    let name = Path::new(command).file_name().unwrap_or_default();
    LAUNCHERS.iter().any(|launcher| name == *launcher).into()
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Hooks {
    /// GCC 9 or newer for x86-64.
    GccAfterInlining,
    GccBeforeInlining,
    Clang,
    /// Intel's classic compilers, and Flang 22 or newer.
    OtherBeforeInlining,
}

impl Hooks {
    /// Asks the compiler what it is: an MPI wrapper's name, or `cc`, does not say.
    pub fn of(
        compiler: &OsStr,
        launched: &[OsString],
        arguments: &[OsString],
    ) -> io::Result<Option<Self>> {
        let chooses = |word: &&OsString| {
            let word = word.as_encoded_bytes();
            CHOICES
                .iter()
                .any(|start| word.starts_with(start.as_bytes()))
        };
        let answer = Command::new(compiler)
            .args(launched)
            .args(arguments.iter().filter(chooses))
            .arg("-v")
            .envs([("LC_ALL", "C"), ("SCOREP_WRAPPER", "off")])
            .stdin(Stdio::null())
            .output()?;
        let banner = [answer.stdout, answer.stderr].concat();
        Ok(Self::from_banner(&String::from_utf8_lossy(&banner)))
    }

    fn from_banner(banner: &str) -> Option<Self> {
        let after = |start| banner.lines().find_map(|line| line.strip_prefix(start));
        let major = |version: &str| version.split(['.', ' ']).next()?.parse::<u32>().ok();
        if let Some(version) = after("gcc version ") {
            let is_x86 = after("Target: x86_64").is_some();
            Some(if major(version)? >= 9 && is_x86 {
                Self::GccAfterInlining
            } else {
                Self::GccBeforeInlining
            })
        } else if banner.contains("clang version") || banner.contains("oneAPI DPC++/C++") {
            Some(Self::Clang)
        } else if let Some((_, version)) = banner.split_once("flang version ") {
            (major(version)? >= 22).then_some(Self::OtherBeforeInlining)
        } else {
            let mut names = ["icc version", "icpc version", "ifort version"].into_iter();
            names.find_map(after).map(|_| Self::OtherBeforeInlining)
        }
    }

    /// They go first, so that the user's flags overrule them.
    pub fn flags(self, line: &CompilerLine) -> Vec<&'static str> {
        let mut flags = match self {
            _ if line.has_hooks => vec![],
            // GCC needs these when it links too, since it may optimise then.
            Self::GccAfterInlining => vec![
                // `-pg` without its start-up code, which would write `gmon.out`.
                "-fprofile",
                "-mfentry",
                "-mfentry-name=partitur_fentry",
                "-minstrument-return=call",
                // A function would end before the one that it calls last. GCC makes no such jump if
                // it must align the stack, but unlike with `-fno-optimize-sibling-calls` it still
                // makes loops of tail recursion, which could otherwise overflow the stack.
                "-mincoming-stack-boundary=3",
                // A function would seem to call itself,
                "-fno-partial-inlining",
                // or get the visits of another that has the same code.
                "-fno-ipa-icf",
            ],
            _ if !line.compiles => vec![],
            Self::GccBeforeInlining => vec![
                PORTABLE,
                "-finstrument-functions-exclude-file-list=/include/c++/,/lib/gcc/",
            ],
            Self::Clang => vec!["-finstrument-functions-after-inlining"],
            Self::OtherBeforeInlining => vec![PORTABLE],
        };
        if line.compiles && !line.chooses_debug_information {
            flags.extend(match self {
                // The second flag adds where each function is defined.
                Self::Clang => &["-gline-tables-only", "-fdebug-info-for-profiling"][..],
                _ => &["-g1"],
            });
        }
        if line.links {
            flags.push("-Wl,--build-id");
        }
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilers_are_known_by_their_banners() {
        for (banner, hooks) in [
            (
                "Target: x86_64-linux-gnu\ngcc version 12.2.0 (Debian)",
                Some(Hooks::GccAfterInlining),
            ),
            (
                "Target: x86_64-redhat-linux\ngcc version 8.5.0",
                Some(Hooks::GccBeforeInlining),
            ),
            (
                "Target: aarch64-linux-gnu\ngcc version 12.2.0",
                Some(Hooks::GccBeforeInlining),
            ),
            (
                "mpicc for MPICH version 4\nAMD clang version 16.0.3",
                Some(Hooks::Clang),
            ),
            (
                "icc version 19.1 (gcc version 9.3.0 compatibility)",
                Some(Hooks::OtherBeforeInlining),
            ),
            (
                "Debian flang version 22.1.0",
                Some(Hooks::OtherBeforeInlining),
            ),
            ("flang version 20.1.8", None),
            ("nvc-Warning-No files to process", None),
        ] {
            assert_eq!(Hooks::from_banner(banner), hooks, "{banner}");
        }
    }
}
