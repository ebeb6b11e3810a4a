//! The `crossqueue` command. It reads arguments and files, calls the core, and prints.

mod arguments;
mod bulk;
mod check;
mod inspect;
mod records;
mod send;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use crossqueue::{Error, ErrorKind, Outcome, Result};

use crate::arguments::{Arguments, CeleryCommand, Command, LaravelCommand};
use crate::terminal::Terminal;

/// How the command ends; `--help` says what each means.
#[derive(Clone, Copy)]
enum Status {
    Yes = 0,
    No = 1,
    Unusable = 2,
    Unknown = 3,
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        match error.kind() {
            _ if error.outcome() == Outcome::Unknown => Self::Unknown,
            ErrorKind::Configuration => Self::Unusable,
            _ => Self::No,
        }
    }
}

fn run(command: &Command, terminal: Terminal) -> Result<Status> {
    match command {
        Command::Celery(CeleryCommand::Send(arguments)) => send::celery(arguments, terminal),
        Command::Celery(CeleryCommand::Result(arguments)) => send::celery_result(arguments, terminal),
        Command::Laravel(LaravelCommand::Send(arguments)) => send::laravel(arguments, terminal),
        Command::Check(arguments) => check::run(arguments, terminal),
        Command::Peek(arguments) => inspect::peek(arguments, terminal),
        Command::Doctor(arguments) => inspect::doctor(arguments, terminal),
    }
}

fn main() -> ExitCode {
    let status = match Arguments::try_parse() {
        Ok(Arguments { json, command }) => {
            let terminal = Terminal { json };
            run(&command, terminal).unwrap_or_else(|error| {
                terminal.fail(&error);
                (&error).into()
            })
        }
        Err(usage) if usage.use_stderr() => {
            usage.to_string().lines().for_each(terminal::remark);
            Status::Unusable
        }
        Err(help) => help.exit(),
    };
    ExitCode::from(status as u8)
}
