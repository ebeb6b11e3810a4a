//! The `crossqueue` extension for PHP.
//!
//! The files in `stubs/` declare the API, and the build turns them into [`classes`]. A method `Foo::barBaz` runs
//! `api::Foo::bar_baz`, which converts its arguments, calls the core once and converts the answer.

#![allow(missing_docs, reason = "the entry point that `php_module` generates has none; the stubs document the API")]

mod api;
mod background;
mod connections;
mod engine;
mod exception;
mod process;
mod value;
mod wait;

use ext_php_rs::builders::ModuleBuilder;
use ext_php_rs::php_module;

/// A static for each class in the stubs, and for each of PHP's own that they name.
#[allow(clippy::identity_op, reason = "generated")]
mod classes {
    use crate::engine::{Class, Kind, Literal, Type, Variable, members, method};

    include!(concat!(env!("OUT_DIR"), "/classes.rs"));
}

/// Registers the classes and nothing else: a thread started here would not survive PHP-FPM's fork.
extern "C" fn startup(_kind: i32, _module: i32) -> i32 {
    hook(|| {
        classes::ALL.iter().for_each(|class| class.forget());
        classes::ALL.iter().for_each(|class| _ = class.register());
    })
}

extern "C" fn request_shutdown(_kind: i32, _module: i32) -> i32 {
    hook(background::end_request)
}

/// The request's objects are freed only after `request_shutdown`, and a consumer then hands its messages back.
extern "C" fn after_request() -> i32 {
    value::release_keys();
    hook(background::end_request)
}

extern "C" fn shutdown(_kind: i32, _module: i32) -> i32 {
    hook(connections::close_all)
}

fn hook(body: fn()) -> i32 {
    if std::panic::catch_unwind(body).is_ok() { 0 } else { -1 }
}

#[php_module]
fn get_module(module: ModuleBuilder) -> ModuleBuilder {
    module
        .name("crossqueue")
        .startup_function(startup)
        .request_shutdown_function(request_shutdown)
        .post_deactivate_function(after_request)
        .shutdown_function(shutdown)
}
