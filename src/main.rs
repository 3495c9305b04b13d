//! The `ridx` program.

fn main() -> std::process::ExitCode {
    ridx::cli::run(std::env::args_os()).into()
}
