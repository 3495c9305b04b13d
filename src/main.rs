//! The `ridx` program.

/// Shapes are made on one thread and dropped on another, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ridx::cli::run(std::env::args_os()).into()
}
