//! An HTTP server on loopback that can misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::fixture;

/// Self-signed, for 127.0.0.1.
pub const CERTIFICATE: &str = "loopback/certificate.pem";

trait Connection: Read + Write {}

impl<T: Read + Write> Connection for T {}

#[derive(Clone)]
pub enum Reply {
    File(Vec<u8>),
    Status(u16),
    Redirect(String),
    /// Half of the promised body, then the end of the connection.
    Cut(Vec<u8>),
    /// Half of the promised body, then silence.
    Stall(Vec<u8>),
    /// Not even a status line.
    Silence,
    /// A promise of more bytes than any disk has.
    Huge,
}

pub struct Loopback {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Loopback {
    /// `reply` is given the path, and how many requests came before.
    pub fn new(reply: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        Self::start(None, reply)
    }

    pub fn with_tls(reply: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        let certificate = CertificateDer::from_pem_file(fixture(CERTIFICATE)).unwrap();
        let key = PrivateKeyDer::from_pem_file(fixture("loopback/key.pem")).unwrap();
        #[expect(deprecated, reason = "it picks ring, as the client does")]
        let tls = rustls::ServerConfig::builder().with_no_client_auth();
        Self::start(Some(Arc::new(tls.with_single_cert(vec![certificate], key).unwrap())), reply)
    }

    fn start(
        tls: Option<Arc<rustls::ServerConfig>>,
        reply: impl Fn(&str, usize) -> Reply + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = Self {
            url: format!("{scheme}://{}", listener.local_addr().unwrap()),
            heads: Arc::default(),
        };
        let heads = server.heads.clone();
        std::thread::spawn(move || {
            for (count, stream) in listener.incoming().flatten().enumerate() {
                let mut stream: Box<dyn Connection> = match tls.clone() {
                    Some(tls) => Box::new(rustls::StreamOwned::new(
                        rustls::ServerConnection::new(tls).unwrap(),
                        stream,
                    )),
                    None => Box::new(stream),
                };
                let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                // There is no request if the client distrusts the certificate.
                let Some(path) = head.split(' ').nth(1) else { continue };
                let reply = reply(path, count);
                heads.lock().unwrap().push(head);
                let (status, length, body) = match &reply {
                    Reply::File(body) => (200, body.len() as u64, &body[..]),
                    Reply::Cut(body) | Reply::Stall(body) => {
                        (200, body.len() as u64, &body[..body.len() / 2])
                    }
                    Reply::Status(status) => (*status, 0, &[][..]),
                    Reply::Redirect(_) => (302, 0, &[][..]),
                    Reply::Huge | Reply::Silence => (200, 1 << 50, &[][..]),
                };
                if !matches!(reply, Reply::Silence) {
                    let location = match &reply {
                        Reply::Redirect(url) => format!("Location: {url}\r\n"),
                        _ => String::new(),
                    };
                    let head = format!(
                        "HTTP/1.1 {status} X\r\n{location}Content-Length: {length}\r\nConnection: close\r\n\r\n"
                    );
                    // The client is free to hang up.
                    let _ = stream.write_all(&[head.as_bytes(), body].concat());
                }
                if matches!(reply, Reply::Stall(_) | Reply::Silence) {
                    let _ = stream.read(&mut [0]);
                }
            }
        });
        server
    }

    /// Serves these paths, and 404 for any other.
    pub fn with_files(files: Vec<(String, Vec<u8>)>) -> Self {
        Self::new(move |path, _| match files.iter().find(|(own, _)| own == path) {
            Some((_, body)) => Reply::File(body.clone()),
            None => Reply::Status(404),
        })
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.heads().iter().map(|head| head.split(' ').nth(1).unwrap().to_owned()).collect()
    }
}
