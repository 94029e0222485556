//! The `partitur` command.

fn main() -> std::process::ExitCode {
    partitur_cli::run(std::env::args_os())
}
