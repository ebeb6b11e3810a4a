//! Names the shared library as it is shipped, since Cargo's own name for it is the crate's.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // The I/O thread may outlive a `dlclose`, so the code stays mapped.
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcrossqueue.so,-z,nodelete"),
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libcrossqueue.dylib"),
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
