//! The `crossqueue` extension for PHP.
//!
//! The files in `stubs/` declare the API, and the build turns them into [`classes`]. A method `Foo::barBaz` runs
//! `api::Foo::bar_baz`, which converts its arguments, calls the core once and converts the answer.

mod api;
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
    process::count_forks();
    for class in classes::ALL {
        class.forget();
    }
    for class in classes::ALL {
        class.register();
    }
    0
}

extern "C" fn after_request() -> i32 {
    value::release_keys();
    0
}

#[php_module]
fn get_module(module: ModuleBuilder) -> ModuleBuilder {
    module.name("crossqueue").startup_function(startup).post_deactivate_function(after_request)
}
