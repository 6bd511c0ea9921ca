//! A blocking HTTP client with time-outs, a size cap and bounded retries.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rustc_hash::FxHashMap;
use ureq::Agent;

use super::Request;
use crate::contain::lock;

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const DEFAULT_SILENCE: Duration = Duration::from_secs(30);
/// Ends a download that trickles just fast enough never to stall.
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(3600);
/// After this many files in a row have failed, a server is left alone.
const MOST_FAILURES: u32 = 5;

pub struct Client {
    silence: Duration,
    agent: OnceLock<Agent>,
    /// For each server, how many files in a row have failed, and the last cause.
    failures: Mutex<FxHashMap<String, (u32, String)>>,
}

pub struct Body {
    /// Whether the server applied a `Content-Encoding`.
    pub is_encoded: bool,
}

enum Fault {
    Passing(String),
    /// Asking again for this file would give the same.
    Lasting(String),
    /// Asking this server for anything would cost as much time again.
    Silence,
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::Silence,
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::TimedOut => Self::Silence,
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Passing("the answer was cut short".to_owned())
            }
            ureq::Error::Io(error) => Self::Passing(error.to_string()),
            // Its message would repeat the URL, credentials included.
            ureq::Error::BadUri(_) => Self::Lasting("the URL is not valid".to_owned()),
            other => Self::Lasting(other.to_string()),
        }
    }
}

impl Client {
    pub fn new(silence: Option<Duration>) -> Self {
        let silence = silence.unwrap_or(DEFAULT_SILENCE).min(LONGEST_DOWNLOAD);
        Self { silence, agent: OnceLock::new(), failures: Mutex::default() }
    }

    /// Writes the body into `file`. `None` if the server has no such file.
    pub fn get(
        &self,
        request: &Request,
        file: &mut File,
        largest: u64,
        progress: &dyn Fn(u64),
    ) -> Result<Option<Body>, String> {
        let server = request.server.to_string();
        let failures = || lock(&self.failures);
        let message = |cause: &str| format!("{server} failed ({cause})");
        if let Some((MOST_FAILURES.., cause)) = failures().get(&server) {
            return Err(message(cause));
        }
        let mut attempt = 1;
        let (weight, cause) = loop {
            match self.attempt(request, file, largest, progress) {
                Ok(body) => {
                    failures().remove(&server);
                    return Ok(body);
                }
                Err(Fault::Passing(_)) if attempt < ATTEMPTS => {
                    std::thread::sleep(FIRST_PAUSE * attempt)
                }
                Err(Fault::Passing(cause) | Fault::Lasting(cause)) => break (1, cause),
                Err(Fault::Silence) => {
                    let seconds = self.silence.as_secs_f64();
                    break (
                        MOST_FAILURES,
                        format!("it timed out; --server-timeout is {seconds} s"),
                    );
                }
            }
            attempt += 1;
        };
        let mut failures = failures();
        let known = failures.entry(server.clone()).or_default();
        *known = (known.0 + weight, cause);
        Err(message(&known.1))
    }

    fn attempt(
        &self,
        request: &Request,
        file: &mut File,
        largest: u64,
        progress: &dyn Fn(u64),
    ) -> Result<Option<Body>, Fault> {
        let url = format!("{}{}", request.server.url_with_credentials(), request.path);
        let response = self.agent().get(url).call()?;
        match response.status().as_u16() {
            200 => {}
            404 | 410 => return Ok(None),
            status @ (408 | 429 | 500..) => return Err(Fault::Passing(format!("status {status}"))),
            status => return Err(Fault::Lasting(format!("status {status}"))),
        }
        let too_large =
            || Fault::Lasting(format!("a file passes the limit of {} MiB", largest >> 20));
        if response.body().content_length().is_some_and(|length| length > largest) {
            return Err(too_large());
        }
        let unwritable = |error| Fault::Lasting(format!("the cache cannot be written: {error}"));
        file.set_len(0).and_then(|()| file.rewind()).map_err(unwritable)?;
        let is_encoded = response.headers().contains_key("content-encoding");
        let (mut body, mut buffer, mut size) =
            (response.into_body().into_reader(), vec![0; 1 << 16], 0);
        loop {
            progress(size);
            let read = body.read(&mut buffer).map_err(ureq::Error::from)?;
            size += read as u64;
            if read == 0 {
                return Ok(Some(Body { is_encoded }));
            } else if size > largest {
                return Err(too_large());
            }
            file.write_all(&buffer[..read]).map_err(unwritable)?;
        }
    }

    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            Agent::config_builder()
                .http_status_as_error(false)
                .user_agent(concat!("stillframe/", env!("CARGO_PKG_VERSION")))
                .accept_encoding("gzip")
                .max_redirects(5)
                .timeout_global(Some(LONGEST_DOWNLOAD))
                .timeout_resolve(Some(self.silence))
                .timeout_connect(Some(self.silence))
                .timeout_per_read(Some(self.silence))
                .timeout_per_write(Some(self.silence))
                .build()
                .into()
        })
    }
}
