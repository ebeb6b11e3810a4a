//! Redis replicas, Sentinel and Cluster.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crossqueue::ErrorKind::{Configuration, Timeout};
use crossqueue::Outcome;

use crate::fixtures::*;
use crate::parking::{large, parked};
use crate::sending::push;
use crate::support::{PATIENCE, Running, eventually, finish, unique_name};

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A `redis-server` on loopback, with a configuration file that it may rewrite.
struct Node {
    url: String,
    port: u16,
    process: Option<Running>,
    folder: PathBuf,
}

impl Node {
    fn start(config: &str, flags: &[&str]) -> Self {
        let (port, folder) = (free_port(), PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(unique_name()));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("redis.conf"), format!("bind 127.0.0.1\nport {port}\n{config}\n")).unwrap();
        let mut command = Command::new("redis-server");
        let process = command.arg(folder.join("redis.conf")).args(flags).current_dir(&folder).stdout(Stdio::null());
        let this = Self {
            url: format!("redis://127.0.0.1:{port}"),
            port,
            process: Some(Running(process.spawn().unwrap())),
            folder,
        };
        this.await_answer(&["PING"], "PONG");
        this
    }

    fn await_answer(&self, command: &[&str], words: &str) {
        let answer = || try_redis::<redis::Value>(&self.url, command).ok();
        eventually(words, || answer().filter(|answer| format!("{answer:?}").contains(words)));
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.process = None;
        _ = fs::remove_dir_all(&self.folder);
    }
}

#[test]
fn a_sentinel_failover_keeps_what_the_replica_confirmed() {
    let master = Node::start("repl-diskless-sync-delay 0", &[]);
    let replica = Node::start(&format!("replicaof 127.0.0.1 {}", master.port), &[]);
    replica.await_answer(&["INFO", "replication"], "master_link_status:up");
    // A replica among failover URLs is passed over.
    send(&publisher(&format!("{};{}", replica.url, master.url), ""), "other", 0).unwrap();

    let watch =
        format!("sentinel monitor shop 127.0.0.1 {} 1\nsentinel down-after-milliseconds shop 2000", master.port);
    let sentinel = Node::start(&watch, &["--sentinel"]);
    sentinel.await_answer(&["SENTINEL", "REPLICAS", "shop"], "\"ok\"");
    let url = format!("sentinel://127.0.0.1:{}/2", sentinel.port);
    assert_refused(send(&publisher(&url, r#""masterName": "none""#), "q", 0), Configuration, "knows no master");
    let (plain, copied) = (r#""masterName": "shop""#, r#""masterName": "shop", "waitReplicas": 1"#);
    let (steady, consumer) = (publisher(&url, plain), consumer(&url, "q", plain));
    send(&steady, "q", 0).unwrap();
    assert_eq!(ack(&receive(&consumer)), "0");
    fill(&publisher(&url, copied), "q", 100);

    drop(master);
    eventually("a send to succeed", || send(&steady, "q", 100).ok());
    assert_eq!((0..=100).map(|_| ack(&receive(&consumer))).collect::<Vec<_>>(), numbers(0..101));
    let alone = send(&publisher(&url, &format!(r#"{copied}, "timeout": 2"#)), "q", 0);
    assert_fails(alone, Timeout, Outcome::Unknown, "fewer than 1 replicas");
    assert_eq!(redis::<usize>(&format!("{}/2", replica.url), &["LLEN", "q"]), 1);
}

#[test]
fn a_cluster_is_followed_to_each_queues_node() {
    let bus_ports = [free_port(), free_port()];
    let nodes = bus_ports.map(|port| Node::start(&format!("cluster-enabled yes\ncluster-port {port}"), &[]));
    redis::<()>(&nodes[0].url, &["CLUSTER", "ADDSLOTSRANGE", "0", "8191"]);
    redis::<()>(&nodes[1].url, &["CLUSTER", "ADDSLOTSRANGE", "8192", "16383"]);
    redis::<()>(
        &nodes[0].url,
        &["CLUSTER", "MEET", "127.0.0.1", &nodes[1].port.to_string(), &bus_ports[1].to_string()],
    );
    nodes.iter().for_each(|node| node.await_answer(&["CLUSTER", "INFO"], "cluster_state:ok"));

    // These two tags hash to different halves.
    let (url, queues) = (&nodes[0].url, ["queues:{b}", "queues:{a}"]);
    let broker = broker(url, "");
    let notify = queues.map(|queue| format!("{queue}:notify"));
    run(&broker, (0..6000).map(|n| push(queues[n % 2], Some(&notify[n % 2]), n / 2)).collect()).unwrap();
    for (node, queue) in nodes.iter().zip(queues) {
        assert_eq!(redis::<usize>(&node.url, &["LLEN", queue]), 3000);
        assert_eq!(drain(url, queue), numbers(0..3000));

        run(&broker, (0..2).map(|n| push(queue, None, large(n))).collect()).unwrap();
        let consumer = consumer(url, queue, r#""prefetch": 0"#);
        let _held = [receive(&consumer), receive(&consumer)];
        assert_eq!(parked(&node.url, queue), 1);
        close(&consumer);
        assert!(drain(url, queue) == [large(0), large(1)]);
    }
    assert_refused(run(&broker, vec![push("b", Some("b:notify:x"), 0)]), Configuration, "hash tag");
    assert_refused(finish(|done| consumer(url, "untagged", "").receive(PATIENCE, done)), Configuration, "hash tag");
    let refusing = crate::fixtures::broker(url, "").refuse_cluster("not for us");
    assert_refused(run(&refusing, vec![push("b", None, 0)]), Configuration, "not for us");
}
