//! A mock of the YuniKorn scheduler on loopback, and the ConfigMaps that point at it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

pub const ADDRESS: &str = "admissionController.webHook.schedulerServiceAddress";

/// Gives these answers, one a connection. Returns its address, and each request's head and body.
pub fn scheduler(answers: &'static [(u16, &str)]) -> (String, Receiver<(String, String)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    thread::spawn(move || {
        for ((code, answer), stream) in answers.iter().zip(listener.incoming()) {
            let (mut reader, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            reader.read_exact(&mut body).unwrap();
            sender.send((head, String::from_utf8(body).unwrap())).unwrap();
            let length = answer.len();
            write!(
                reader.get_mut(),
                "HTTP/1.1 {code} X\r\ncontent-length: {length}\r\n\r\n{answer}"
            )
            .unwrap();
        }
    });
    (address.to_string(), requests)
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data,
           "metadata": {"namespace": "yunikorn", "name": name}})
}
