//! Credentials, TLS and failover.

use crossqueue::ErrorKind::{Authentication, Configuration};
use crossqueue::client::Publisher;

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::support::{PATIENCE, eventually, finish, unique_name, url_of};

fn certificate(file: &str) -> String {
    std::env::var("LAB_CA_FILE").unwrap().replace("ca.pem", file)
}

#[test]
fn tls_is_verified() {
    let trusting = format!(r#""caFile": "{}""#, certificate("ca.pem"));
    for name in ["rabbitmq3", "rabbitmq4", "redis"] {
        let (url, queue) = (url_of(&format!("{name}_tls")), unique_name());
        let large = "x".repeat(1 << 20);
        send(&publisher(&url, &trusting), &queue, &large).unwrap();
        assert!(ack(&receive(&consumer(&url, &queue, &trusting))) == large);
        assert_refused(send(&publisher(&url, ""), &queue, 0), Authentication, "caFile");
        let by_address = url.replace("localhost", "127.0.0.1");
        assert_refused(send(&publisher(&by_address, &trusting), &queue, 0), Authentication, "not valid for name");
        assert_refused(send(&publisher(&url, r#""caFile": "missing.pem""#), &queue, 0), Configuration, "missing.pem");
    }
}

#[test]
fn a_client_certificate_is_presented() {
    let [authority, chain, key] = ["ca.pem", "server.pem", "server.key"].map(certificate);
    let trust = format!("tls-ca-cert-file {authority}");
    let server = Private::start("redis", &["--tls", "--config", "tls-auth-clients yes", "--config", &trust]);
    let options = format!(r#""caFile": "{authority}", "certFile": "{chain}", "keyFile": "{key}""#);
    send(&publisher(&server.url, &options), "q", 0).unwrap();
    let as_for_celery = format!(
        "{}?ssl_cert_reqs=required&ssl_ca_certs={authority}&ssl_certfile={chain}&ssl_keyfile={key}",
        server.url
    );
    send(&publisher(&as_for_celery, ""), "q", 0).unwrap();
    assert_refused(
        send(&publisher(&server.url, &format!(r#""caFile": "{authority}""#)), "q", 0),
        Authentication,
        "certFile",
    );
}

/// The deadline is longer than the test waits, so only a prompt refusal passes.
fn assert_login_refused(url: &str, words: &str) {
    let slow = format!(r#""timeout": {}"#, PATIENCE.as_secs() * 2);
    let sent = start(&publisher(url, &slow), &to("q", 0)).wait_for(PATIENCE).unwrap();
    assert!(!format!("{sent:?}").contains("hunter2"));
    assert_refused(sent, Authentication, words);
    assert_refused(finish(|done| consumer(url, "q", &slow).receive(PATIENCE, done)), Authentication, words);
}

#[test]
fn a_wrong_rabbitmq_password_fails_at_once() {
    for url in rabbits() {
        assert_login_refused(&url.replace(":guest@", ":hunter2@"), "ACCESS_REFUSED");
    }
}

#[test]
fn redis_passwords_users_and_databases() {
    let user = "user shop on >p/a@s;s ~shop:* +@list +@hash +@sortedset +@scripting +@keyspace +time +select";
    let server = Private::start("redis", &["--config", "requirepass main", "--config", user]);
    let with = |credentials: &str| server.url.replace("//", &format!("//{credentials}@")).replace("/0", "/3");
    assert_login_refused(&server.url, "password is required");
    assert_login_refused(&with(":hunter2"), "WRONGPASS");
    assert_login_refused(&with("shop:hunter2"), "WRONGPASS");
    let shop = format!(" {}\\n", with("shop:p%2Fa%40s%3Bs"));
    fill(&publisher(&shop, ""), "shop:q", 2);
    assert_eq!(ack(&receive(&consumer(&shop, "shop:q", r#""prefetch": 0"#))), "0");
    assert_eq!(redis::<Vec<String>>(&with(":main"), &["LRANGE", "shop:q", "0", "-1"]), ["1"]);
    assert_refused(send(&publisher(&with(":main").replace("/3", "/99"), ""), "q", 0), Configuration, "out of range");
}

#[test]
fn the_next_url_takes_over() {
    for url in all_brokers() {
        let (queue, first, second) = (unique_name(), Proxy::to(&url), Proxy::to(&url));
        let both = format!("{} ; {}", first.url, second.url);
        let (publisher, consumer) = (publisher(&both, ""), consumer(&both, &queue, ""));
        send(&publisher, &queue, 0).unwrap();
        assert_eq!(depth(&consumer).ready, 1);
        assert_eq!(second.connections_made(), 0);
        drop(first);
        eventually("a send to succeed", || send(&publisher, &queue, 1).ok());
        assert_eq!([ack(&receive(&consumer)), ack(&receive(&consumer))], ["0", "1"]);
    }
}

#[test]
fn wrong_options_are_refused_when_the_client_is_built() {
    let cases = [
        (map!(""), "broker: is required"),
        (map!(r#""broker": "localhost:5672""#), "must start with"),
        (map!(r#""broker": ["amqp://a", "redis://b"]"#), "same kind"),
        (map!(r#""broker": "sentinel://a""#), "masterName"),
        (map!(r#""broker": "rediss://a?ssl_cert_reqs=CERT_NONE""#), "always verified"),
        (map!(r#""broker": "amqp://a", "caFile": "ca.pem", "timeout": 0"#), "timeout"),
    ];
    for (options, words) in cases {
        assert_refused(Publisher::new(&&options), Configuration, words);
    }
}

#[test]
fn redis_is_reached_on_a_unix_socket() {
    let path = std::env::temp_dir().join(unique_name());
    let server = Private::start("redis", &["--config", &format!("unixsocket {}", path.display())]);
    send(&publisher(&format!("redis+socket://{}?virtual_host=2", path.display()), ""), "q", 0).unwrap();
    assert_eq!(drain(&server.url.replace("/0", "/2"), "q"), ["0"]);
    std::fs::remove_file(path).unwrap();
}
