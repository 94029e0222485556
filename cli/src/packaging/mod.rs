//! What surrounds the command once it is installed: its tree, completions and man pages.

pub mod carried;
pub mod completions;
pub mod man_pages;
pub mod prefix;
