//! The `ridx` command line: each command parses, calls the library's public API, and prints.

mod append;
mod batch;
mod classify;
mod cluster;
mod compact;
mod console;
mod create;
mod delete;
mod distances;
mod duplicates;
mod export;
mod info;
mod inspect;
mod learn;
mod options;
mod outliers;
mod output;
mod query;
mod searched;
mod signals;
mod verify;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{CommandFactory, Parser, Subcommand};

use crate::storage::unfinished;
use crate::{Error, Result};
use console::Console;

/// Finds the shapes most like a given one, however each is turned. Its answers are exact.
#[derive(Parser)]
#[command(name = "ridx", version, after_help = "Example:\n  ridx query leaves/ mystery-leaf.png")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The most threads to use [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "General")]
    threads: Option<u16>,

    /// Print no progress and no summary
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Create(create::Create),
    Append(append::Append),
    Inspect(inspect::Inspect),
    Query(query::Query),
    Classify(classify::Classify),
    Learn(learn::Learn),
    Duplicates(duplicates::Duplicates),
    Outliers(outliers::Outliers),
    Cluster(cluster::Cluster),
    Distances(distances::Distances),
    Delete(delete::Delete),
    Compact(compact::Compact),
    Info(info::Info),
    Verify(verify::Verify),
    Export(export::Export),
    /// Print a script that completes ridx's commands in a shell
    #[command(
        after_help = "Example:\n  ridx completions bash > ~/.local/share/bash-completion/completions/ridx"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs a command line, whose first word is the program's name, and returns the exit status: 0 done; 1
/// failed, with the index unchanged; 2 wrong usage; 3 the disk failed during the commit itself. It takes over
/// Ctrl-C for the whole process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let console = Console::new(cli.quiet);
    signals::clear_up_on_signals();
    let outcome = cli.execute(&console);
    unfinished::hold().remove_all();
    match outcome {
        Ok(()) => 0,
        // Whoever closed the pipe has all that they want.
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            console.error(&error);
            match error {
                Error::Usage(_) => 2,
                Error::CommitUncertain { .. } => 3,
                _ => 1,
            }
        }
    }
}

impl Cli {
    fn execute(self, console: &Console) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into()).build();
        pool.map_err(|error| Error::Usage(format!("the threads cannot be started: {error}")))?.install(|| {
            match self.command {
                Command::Create(command) => command.run(console),
                Command::Append(command) => command.run(console),
                Command::Inspect(command) => command.run(console),
                Command::Query(command) => command.run(console),
                Command::Delete(command) => command.run(console),
                Command::Compact(command) => command.run(console),
                Command::Classify(command) => command.run(console),
                Command::Learn(command) => command.run(console),
                Command::Duplicates(command) => command.run(console),
                Command::Outliers(command) => command.run(console),
                Command::Cluster(command) => command.run(console),
                Command::Distances(command) => command.run(console),
                Command::Info(command) => command.run(console),
                Command::Completions { shell } => {
                    let mut script = Vec::new();
                    clap_complete::generate(shell, &mut Self::command(), "ridx", &mut script);
                    output::print(&script)
                }
                Command::Verify(command) => command.run(console),
                Command::Export(command) => command.run(console),
            }
        })
    }
}
