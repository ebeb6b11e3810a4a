//! A loopback relay to one of the lab's brokers, whose connections a test can cut, silence or slow down.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub struct Proxy {
    /// The broker's URL, through the relay.
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    links: Mutex<Vec<Arc<Link>>>,
    down: AtomicBool,
    open: AtomicUsize,
    answer_delay: Mutex<Duration>,
}

struct Link {
    sockets: [TcpStream; 2],
    /// Whether each direction has stopped reading: to the broker, and from it.
    frozen: [AtomicBool; 2],
    cut: AtomicBool,
}

impl Proxy {
    pub fn to(url: &str) -> Self {
        let target = url[url.find("127.0.0.1:").unwrap()..].split('/').next().unwrap().to_owned();
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<State>::default());
        let this =
            Self { url: url.replace(&target, &listener.local_addr().unwrap().to_string()), state: state.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().filter(|_| !state.down.load(SeqCst)) {
                let Ok(server) = TcpStream::connect(&target) else { continue };
                let link = Arc::new(Link { sockets: [client, server], frozen: Default::default(), cut: false.into() });
                state.links.lock().unwrap().push(link.clone());
                for from in 0..2 {
                    let (link, state) = (link.clone(), state.clone());
                    state.open.fetch_add(1, SeqCst);
                    thread::spawn(move || {
                        link.relay(from, &state);
                        state.open.fetch_sub(1, SeqCst);
                    });
                }
            }
        });
        this
    }

    fn each(&self, action: impl Fn(&Link)) {
        self.state.links.lock().unwrap().iter().for_each(|link| action(link));
    }

    /// Ends the present connections.
    pub fn cut(&self) {
        self.each(Link::cut);
    }

    /// Stops the present connections in both directions, and leaves them open.
    pub fn silence(&self) {
        self.each(|link| link.frozen.iter().for_each(|frozen| frozen.store(true, SeqCst)));
    }

    /// Holds back what the broker says on the present connections.
    pub fn hold_answers(&self) {
        self.each(|link| link.frozen[1].store(true, SeqCst));
    }

    /// Delays each piece of what the broker says, of up to 64 KiB, on present and later connections.
    pub fn delay_answers(&self, delay: Duration) {
        *self.state.answer_delay.lock().unwrap() = delay;
    }

    /// Passes on what was held back, and what follows.
    pub fn resume(&self) {
        self.each(|link| link.frozen.iter().for_each(|frozen| frozen.store(false, SeqCst)));
    }

    /// Whether to hang up on new connections.
    pub fn set_down(&self, down: bool) {
        self.state.down.store(down, SeqCst);
    }

    pub fn connections_made(&self) -> usize {
        self.state.links.lock().unwrap().len()
    }

    pub fn is_unused(&self) -> bool {
        self.state.open.load(SeqCst) == 0
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.set_down(true);
        self.cut();
    }
}

impl Link {
    fn relay(&self, from: usize, state: &State) {
        let (mut source, mut sink, mut buffer) = (&self.sockets[from], &self.sockets[1 - from], vec![0; 1 << 16]);
        _ = sink.set_nodelay(true);
        while let Ok(count @ 1..) = source.read(&mut buffer) {
            let delay = *state.answer_delay.lock().unwrap();
            thread::sleep(if from == 1 { delay } else { Duration::ZERO });
            while self.frozen[from].load(SeqCst) && !self.cut.load(SeqCst) {
                thread::sleep(Duration::from_millis(20));
            }
            if self.cut.load(SeqCst) || sink.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        self.cut();
    }

    fn cut(&self) {
        self.cut.store(true, SeqCst);
        self.sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
    }
}
