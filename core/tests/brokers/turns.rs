//! A caller that blocks runs the I/O itself, and that must hold nobody else up.

use std::sync::mpsc;
use std::thread::scope;

use crossqueue::client::{Completion, Pending};

use crate::fixtures::*;
use crate::support::{PATIENCE, unique_name, url_of};

#[test]
fn a_send_that_nobody_blocks_on_goes_out_after_blocking_ones() {
    let (publisher, queue) = (publisher(&url_of("redis"), ""), unique_name());
    for _ in 0..50 {
        (0..3).for_each(|_| start(&publisher, &to(&queue, "blocking")).wait().unwrap());
        let (report, reported) = mpsc::channel();
        publisher.publish(&&to(&queue, "left"), Completion::new(move |sent| _ = report.send(sent))).unwrap();
        reported.recv_timeout(PATIENCE).unwrap().unwrap();
    }
}

#[test]
fn threads_that_block_side_by_side_all_get_through() {
    let (url, queue) = (url_of("redis"), unique_name());
    let (publisher, idle) = (publisher(&url, ""), consumer(&url, &unique_name(), ""));
    scope(|scope| {
        let waiting = scope.spawn(|| Pending::of(|done| idle.receive(PATIENCE, done)).wait());
        let send_all = || (0..300).for_each(|number| start(&publisher, &to(&queue, number)).wait().unwrap());
        [(); 4].map(|()| scope.spawn(send_all)).into_iter().for_each(|sender| sender.join().unwrap());
        assert!(!waiting.is_finished());
        close(&idle);
    });
    assert_eq!(redis::<usize>(&url, &["LLEN", &queue]), 1200);
}

#[test]
fn a_wait_inside_the_callers_own_runtime_sleeps() {
    let (publisher, queue) = (publisher(&url_of("redis"), ""), unique_name());
    let send_all = async { (0..20).try_for_each(|number| start(&publisher, &to(&queue, number)).wait()) };
    assert!(tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(send_all).is_ok());
}
