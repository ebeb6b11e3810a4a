//! The I/O thread, as a guest in somebody else's process.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crossqueue::ErrorKind::{Connection, Internal};
use crossqueue::Outcome;
use crossqueue::client::{Completion, Pending, runtime};
use tokio::time::sleep;

use crate::fixtures::*;
use crate::support::{PATIENCE, eventually, finish, output, unique_name, url_of};

/// Whether this is the test's own process. If not, it has now been run in one.
fn is_isolated() -> bool {
    let is_child = child_argument().is_some();
    assert!(is_child || output(&mut as_child(""), "").contains("1 passed"));
    is_child
}

/// The status of each of our I/O threads.
fn io_threads() -> Vec<String> {
    let tasks = fs::read_dir("/proc/self/task").unwrap();
    let statuses = tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
    statuses.filter(|status| status.starts_with("Name:\tcrossqueue-io")).collect()
}

#[test]
fn a_panic_in_a_task_or_a_callback_harms_nothing_else() {
    assert_fails(
        finish::<(), _>(|done| runtime::complete(done, async { panic!("on purpose") })),
        Internal,
        Outcome::Unknown,
        "",
    );
    let (queue, publisher) = (unique_name(), publisher(&url_of("redis"), ""));
    publisher.publish(&&to(&queue, 0), Completion::new(|_| panic!("on purpose"))).unwrap();
    send(&publisher, &queue, 1).unwrap();
}

#[test]
fn the_thread_starts_late_takes_no_signals_and_stops_on_request() {
    if !is_isolated() {
        return;
    }
    let (queue, publisher) = (unique_name(), publisher(&url_of("redis"), ""));
    assert!(io_threads().is_empty());
    send(&publisher, &queue, 0).unwrap();
    let [status] = eventually("one thread to have its name", || <[_; 1]>::try_from(io_threads()).ok());
    let blocked = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
    let blocked = u64::from_str_radix(blocked, 16).unwrap();
    assert!([libc::SIGALRM, libc::SIGTERM, libc::SIGPIPE].iter().all(|signal| blocked >> (signal - 1) & 1 == 1));
    runtime::shutdown();
    eventually("the thread to go", || io_threads().is_empty().then_some(()));
    send(&publisher, &queue, 1).unwrap();
    assert_eq!(drain(&url_of("redis"), &queue), ["0", "1"]);
}

/// As a handler does that calls `exit`, in a program that closes its clients at exit.
#[test]
fn a_signal_handler_that_blocks_on_the_library_does_not_stop_its_io() {
    static ENDED: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn handler(_: libc::c_int) {
        let ended = Pending::of(|done| runtime::complete(done, async { Ok(()) })).wait_for(PATIENCE);
        ENDED.fetch_add(ended.is_some().into(), SeqCst);
    }
    if !is_isolated() {
        return;
    }
    // SAFETY: the handler has the signature that `signal` expects.
    let caller = unsafe {
        libc::signal(libc::SIGUSR1, handler as *const () as libc::sighandler_t);
        libc::pthread_self()
    };
    for round in 1..=20 {
        Pending::of(|done| runtime::complete(done, async { tokio::task::spawn_blocking(|| Ok(())).await.unwrap() }))
            .wait()
            .unwrap();
        let signal_the_caller = async move {
            sleep(Duration::from_millis(2)).await;
            // SAFETY: that thread waits for this task.
            unsafe { libc::pthread_kill(caller, libc::SIGUSR1) };
            sleep(Duration::from_millis(2)).await;
            Ok(())
        };
        Pending::of(|done| runtime::complete(done, signal_the_caller)).wait().unwrap();
        eventually("the handler's call to end", || (ENDED.load(SeqCst) == round).then_some(()));
    }
}

#[test]
fn a_forked_child_reconnects_and_leaves_the_parents_deliveries_alone() {
    if !is_isolated() {
        return;
    }
    for url in all_brokers() {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        let consumer = consumer(&url, &queue, r#""prefetch": 0"#);
        send(&publisher, &queue, "parent").unwrap();
        let delivery = receive(&consumer);
        // SAFETY: the child runs the library, which is what is under test, and then exits without unwinding.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let outcome = catch_unwind(AssertUnwindSafe(move || {
                assert_refused(finish(|done| delivery.ack(done)), Connection, "belongs to the process");
                fill(&publisher, &queue, 2);
                assert_eq!(ack(&receive(&consumer)), "0");
                assert_refused(finish(|done| delivery.ack(done)), Connection, "belongs to the process");
                close(&consumer);
            }));
            // SAFETY: it takes no pointers.
            unsafe { libc::_exit(outcome.is_err().into()) };
        }
        let mut status = -1;
        // SAFETY: `status` is a live local.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0);
        send(&publisher, &queue, "after").unwrap();
        assert_eq!([ack(&delivery), ack(&receive(&consumer)), ack(&receive(&consumer))], ["parent", "1", "after"]);
    }
}
