//! Turns the stubs into the tables that register the classes, so that each signature is written once.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo:rerun-if-changed=stubs");
    println!("cargo:rerun-if-changed=generate.php");
    let php = env::var_os("PHP").unwrap_or_else(|| "php".into());
    let output = Command::new(php).args(["-n", "generate.php"]).output().expect("php is on PATH, or named in PHP");
    assert!(output.status.success(), "the stubs do not load: {}", String::from_utf8_lossy(&output.stdout));
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join("classes.rs"), output.stdout).expect("OUT_DIR is writable");

    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        println!("cargo:rustc-link-arg-cdylib=-Wl,-undefined,dynamic_lookup");
    } else {
        // PHP unloads its extensions at shutdown, which must not pull the code from under a connection's thread.
        println!("cargo:rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
