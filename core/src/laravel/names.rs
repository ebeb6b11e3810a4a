//! PHP names as people type them.

use crate::value::{self, Limits, Source, Value};
use crate::{Error, Result};

/// Reads a part of a description that must be text.
pub(super) fn text<'a>(source: &impl Source<'a>) -> Result<String> {
    match value::text(source)? {
        Some(text) => Ok(text),
        None => Err(Error::input(format!("expected text, not {}", Value::collect(source, Limits::DEEPEST)?.kind()))),
    }
}

pub(super) fn is_identifier(name: &str) -> bool {
    are_identifiers(name, |_| false)
}

/// Whether `name` is one identifier or more, with a separator between each two.
#[inline]
fn are_identifiers(name: &str, is_separator: impl Fn(char) -> bool) -> bool {
    let mut is_at_start = true;
    let fits = |c: char| {
        let was_at_start = std::mem::replace(&mut is_at_start, is_separator(c));
        match c {
            'a'..='z' | 'A'..='Z' | '_' => true,
            _ if c.is_ascii_digit() || is_separator(c) => !was_at_start,
            _ => !(c.is_ascii() || c.is_whitespace()),
        }
    };
    name.chars().all(fits) && !is_at_start
}

/// A class name as `get_class` spells it, which is the spelling that private properties are stored under.
pub(super) fn class(typed: &str) -> Result<&str> {
    let name = typed.trim();
    let name = name.strip_prefix('\\').unwrap_or(name);
    if are_identifiers(name, |c| c == '\\') {
        return Ok(name);
    }
    Err(Error::input(match name {
        _ if name.contains('@') => "a class name has no @method; to call a method, send a handler job",
        _ if name.contains("::") => r"write the class name alone, as App\Jobs\SendInvoice, without ::",
        _ if name.contains(['/', '.']) => r"PHP separates namespaces with backslashes, as App\Jobs\SendInvoice",
        _ if name.contains(r"\\") || name.starts_with('\\') => "the backslashes are doubled; PHP needs single ones",
        _ => r"not a PHP class name, such as App\Jobs\SendInvoice",
    }))
}

/// Splits a handler into its class, or container key, and its method. Laravel's default method is `fire`.
pub(super) fn handler(typed: &str) -> Result<(&str, &str)> {
    let (target, method) = typed.trim().split_once('@').unwrap_or((typed.trim(), "fire"));
    if target.contains("::") {
        return Err(Error::input(r"Laravel joins a class and its method with @, as App\Jobs\GatewayJob@handle"));
    }
    if !is_identifier(method) {
        return Err(Error::input(r"expected a method name after the @, as App\Jobs\GatewayJob@handle"));
    }
    let is_container_key = are_identifiers(target, |c| matches!(c, '.' | '-' | ':'));
    Ok((if is_container_key { target } else { class(target)? }, method))
}

/// A property's name, with or without the `$` that it has in PHP.
pub(super) fn property(typed: &str) -> Result<&str> {
    let name = typed.strip_prefix('$').unwrap_or(typed);
    if is_identifier(name) { Ok(name) } else { Err(Error::input("no PHP class can declare a property of this name")) }
}

/// The name that an alias job is routed by.
pub(super) fn alias(typed: &str) -> Result<&str> {
    Some(typed.trim()).filter(|name| !name.is_empty()).ok_or_else(|| Error::input("an alias job needs a name"))
}

/// A queue that `queue:work --queue` can name.
pub(super) fn queue(typed: &str) -> Result<&str> {
    match typed.trim() {
        "" => Err(Error::input("a queue needs a name")),
        name if name.contains(',') => Err(Error::input("a job goes to one queue, and a worker splits names at commas")),
        name => Ok(name),
    }
}
