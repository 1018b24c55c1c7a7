//! What kube-proxy does for a Service: each new connection goes to one of the ready replicas, and
//! stays there even once that replica is taken out.

use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use podgate_testbed::free_port;

pub struct Service {
    pub port: u16,
    endpoints: Arc<Mutex<Vec<u16>>>,
}

impl Service {
    pub fn start() -> Self {
        let service = Self { port: free_port(), endpoints: Arc::default() };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, service.port)).unwrap();
        let endpoints = Arc::clone(&service.endpoints);
        thread::spawn(move || {
            for (turn, caller) in listener.incoming().flatten().enumerate() {
                let endpoints = endpoints.lock().unwrap();
                if let Some(&port) = endpoints.get(turn % endpoints.len().max(1)) {
                    let _ = join(caller, port);
                }
            }
        });
        service
    }

    pub fn add(&self, port: u16) {
        self.endpoints.lock().unwrap().push(port);
    }

    pub fn remove(&self, port: u16) {
        self.endpoints.lock().unwrap().retain(|&other| other != port);
    }
}

fn join(caller: TcpStream, port: u16) -> io::Result<()> {
    let replica = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    for (mut from, mut to) in [(caller.try_clone()?, replica.try_clone()?), (replica, caller)] {
        to.set_nodelay(true)?;
        thread::spawn(move || {
            let _ = io::copy(&mut from, &mut to);
            to.shutdown(Shutdown::Write)
        });
    }
    Ok(())
}
