//! A blocking HTTP client with time-outs, a size cap and bounded retries.

use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{blocking, header, redirect};
use rustc_hash::FxHashMap;

use crate::guard::contain::lock;
use crate::options::Server;

const ATTEMPTS: u32 = 3;
const MOST_REDIRECTS: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const DEFAULT_SILENCE: Duration = Duration::from_secs(30);
/// Ends a download that trickles just fast enough never to stall.
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(3600);
/// After this many files in a row have failed, a server is left alone.
const MOST_FAILURES: u32 = 5;
const RESERVED_IN_URL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Request {
    pub(super) server: Server,
    /// Encoded, with a leading slash.
    pub(super) path: String,
}

impl Request {
    pub fn new<'a>(server: &Server, parts: impl IntoIterator<Item = &'a str>) -> Self {
        let encoded = |part| format!("/{}", utf8_percent_encode(part, RESERVED_IN_URL));
        Self { server: server.clone(), path: parts.into_iter().map(encoded).collect() }
    }
}

/// The URL without credentials.
impl std::fmt::Display for Request {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}", self.server, self.path)
    }
}

pub struct Client {
    silence: Duration,
    agent: OnceLock<Result<blocking::Client, String>>,
    /// For each server, how many files in a row have failed, and the last cause.
    failures: Mutex<FxHashMap<String, (u32, String)>>,
}

pub enum Answer {
    /// `is_encoded` if the server applied a `Content-Encoding`.
    File {
        is_encoded: bool,
    },
    Missing,
    /// Status 403, which is also how S3 says that it has no such file.
    Forbidden,
}

enum Fault {
    Transient(String),
    /// Asking again for this file would give the same.
    Permanent(String),
    /// The server timed out. It is not asked again, since each further file would wait as long.
    Silence,
}

impl Fault {
    /// Judges by the innermost cause: the outer messages repeat the URL.
    fn of(error: &(dyn Error + 'static)) -> Self {
        let request = error.downcast_ref::<reqwest::Error>();
        let io = error.downcast_ref::<io::Error>();
        if request.is_some_and(reqwest::Error::is_timeout) {
            return Self::Silence;
        } else if io.is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof) {
            return Self::Transient("the answer was cut short".to_owned());
        } else if request.is_some_and(reqwest::Error::is_builder) {
            return Self::Permanent("the URL is not valid".to_owned());
        } else if request.is_some_and(reqwest::Error::is_redirect) {
            return Self::Permanent("too many redirects".to_owned());
        } else if let Some(rustls::Error::InvalidCertificate(cause)) = error.downcast_ref() {
            return Self::Permanent(format!(
                "its certificate is not trusted: {cause}; SSL_CERT_FILE can name an authority"
            ));
        }
        // The `source` of an `io::Error` skips the error that it wraps.
        let wrapped = io.and_then(io::Error::get_ref).map(|inner| inner as &dyn Error);
        wrapped.or(error.source()).map_or_else(|| Self::Transient(error.to_string()), Self::of)
    }
}

impl Client {
    pub fn new(silence: Option<Duration>) -> Self {
        let silence = silence.unwrap_or(DEFAULT_SILENCE).min(LONGEST_DOWNLOAD);
        Self { silence, agent: OnceLock::new(), failures: Mutex::default() }
    }

    /// Writes the body into `file`.
    pub fn get(
        &self,
        request: &Request,
        file: &mut File,
        largest: u64,
        progress: &dyn Fn(u64),
    ) -> Result<Answer, String> {
        let server = request.server.to_string();
        let failures = || lock(&self.failures);
        let message = |cause: &str| format!("{server} failed ({cause})");
        if let Some((MOST_FAILURES.., cause)) = failures().get(&server) {
            return Err(message(cause));
        }
        let mut attempt = 1;
        let (count, cause) = loop {
            match self.attempt(request, file, largest, progress) {
                Ok(answer) => {
                    failures().remove(&server);
                    return Ok(answer);
                }
                Err(Fault::Transient(_)) if attempt < ATTEMPTS => {
                    std::thread::sleep(FIRST_PAUSE * attempt)
                }
                Err(Fault::Transient(cause) | Fault::Permanent(cause)) => break (1, cause),
                Err(Fault::Silence) => {
                    let seconds = self.silence.as_secs_f64();
                    let cause = format!("it timed out; --server-timeout is {seconds} s");
                    break (MOST_FAILURES, cause);
                }
            }
            attempt += 1;
        };
        let mut failures = failures();
        let known = failures.entry(server.clone()).or_default();
        *known = (known.0 + count, cause);
        Err(message(&known.1))
    }

    fn attempt(
        &self,
        request: &Request,
        file: &mut File,
        largest: u64,
        progress: &dyn Fn(u64),
    ) -> Result<Answer, Fault> {
        let url = format!("{}{}", request.server.url_with_credentials(), request.path);
        let agent = self.agent.get_or_init(|| agent(self.silence).map_err(|it| it.to_string()));
        let agent = agent.as_ref().map_err(|cause| Fault::Permanent(cause.clone()))?;
        let start = Instant::now();
        let request = agent.get(url).header(header::ACCEPT_ENCODING, "gzip");
        let mut response = request.send().map_err(|error| Fault::of(&error))?;
        match response.status().as_u16() {
            200 => {}
            403 => return Ok(Answer::Forbidden),
            404 | 410 => return Ok(Answer::Missing),
            status @ (408 | 429 | 500..) => {
                return Err(Fault::Transient(format!("status {status}")));
            }
            status => return Err(Fault::Permanent(format!("status {status}"))),
        }
        let too_large =
            || Fault::Permanent(format!("a file passes the limit of {} MiB", largest >> 20));
        if response.content_length().is_some_and(|length| length > largest) {
            return Err(too_large());
        }
        let unwritable = |error| Fault::Permanent(format!("the cache cannot be written: {error}"));
        file.set_len(0).and_then(|()| file.rewind()).map_err(unwritable)?;
        let is_encoded = response.headers().contains_key(header::CONTENT_ENCODING);
        let (mut buffer, mut size) = (vec![0; 1 << 16], 0);
        while start.elapsed() < LONGEST_DOWNLOAD {
            progress(size);
            let read = response.read(&mut buffer).map_err(|error| Fault::of(&error))?;
            size += read as u64;
            if read == 0 {
                return Ok(Answer::File { is_encoded });
            } else if size > largest {
                return Err(too_large());
            }
            file.write_all(&buffer[..read]).map_err(unwritable)?;
        }
        Err(Fault::Silence)
    }
}

/// reqwest takes proxies from the environment, and credentials from each URL.
fn agent(silence: Duration) -> Result<blocking::Client, Box<dyn Error>> {
    // Mozilla's authorities serve a container that has no certificates of its own.
    let mut roots = rustls::RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is quick to build")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(ring)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(blocking::Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("stillframe/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::limited(MOST_REDIRECTS))
        .referer(false)
        // In the blocking client, this bounds the wait for the head and each read of the body.
        .timeout(silence)
        .build()?)
}
