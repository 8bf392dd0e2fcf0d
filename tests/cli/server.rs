//! A web server on loopback, for as long as the tests run.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Server {
    pub url: String,
    /// The path of each request so far.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `answer` gets a path and the number of earlier requests for it, and gives the raw response.
    pub fn start(answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let mut requests = requests.lock().unwrap();
                let earlier = requests.iter().filter(|&request| request == path).count();
                requests.push(path.to_owned());
                // The client may hang up first.
                let _ = stream.write_all(&answer(path, earlier));
            }
        });
        server
    }
}

/// `status` may go on with more header lines.
pub fn response(status: &str, body: &[u8]) -> Vec<u8> {
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}
