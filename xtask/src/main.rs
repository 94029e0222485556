//! Tests, installs and benchmarks the project.

fn main() {}
