//! A proxy that speaks CONNECT and SOCKS5, and connects to the requested port on loopback for any
//! host.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

/// Starts one for the rest of the process, and returns its host and port.
pub fn start() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(client));
        }
    });
    address
}

fn relay(mut client: TcpStream) -> io::Result<u64> {
    let mut reader = BufReader::new(client.try_clone()?);
    let port = if reader.fill_buf()?.starts_with(&[5]) {
        let mut take = |count: u8| {
            let mut bytes = vec![0; count.into()];
            reader.read_exact(&mut bytes).map(|()| bytes)
        };
        let methods = take(2)?[1];
        take(methods)?;
        client.write_all(&[5, 0])?;
        let host_length = if take(4)?[3] == 3 { take(1)?[0] } else { 4 };
        take(host_length)?;
        let port = take(2)?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        u16::from_be_bytes([port[0], port[1]])
    } else {
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let target = head[0]
            .strip_prefix("CONNECT ")
            .unwrap()
            .split(' ')
            .next()
            .unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        target.rsplit(':').next().unwrap().parse().unwrap()
    };
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    let mut upstream = server.try_clone()?;
    thread::spawn(move || {
        let _ = io::copy(&mut reader, &mut upstream);
        upstream.shutdown(Shutdown::Write)
    });
    io::copy(&mut server, &mut client)
}
