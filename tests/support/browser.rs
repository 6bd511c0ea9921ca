//! A headless browser, used as a reader does. `STILLFRAME_BROWSER=firefox` takes Firefox for Chromium.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::chromium::Chromium;
use super::firefox::Firefox;

/// Only ever waited out when a test is about to fail.
const PATIENCE: Duration = Duration::from_secs(60);

/// Whether the script, if this page has started it, has drawn what the address says.
const IS_SETTLED: &str = "document.readyState === 'complete'
    && !document.querySelector('main:is([aria-busy], [style*=clip]), body:not(.routed) #catalog')
    && (!document.querySelector('script[src]') || document.querySelector('.routed'))";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointer {
    Mouse,
    Finger,
}

/// What differs between browsers.
pub trait Driver {
    fn connection(&mut self) -> &mut Connection;
    fn navigate(&mut self, url: &str);
    /// The expression gives a string, or a promise of one.
    fn evaluate(&mut self, expression: &str) -> Result<Value, Value>;
    fn hover(&mut self, point: (f64, f64));
    fn drag(&mut self, pointer: Pointer, from: (f64, f64), to: (f64, f64));
    fn type_text(&mut self, text: &str);
    fn resize(&mut self, width: u32, height: u32);
}

#[derive(Default)]
pub struct Log {
    /// Every URL that a page asked for, its own included.
    pub requests: Vec<String>,
    /// Exceptions and policy violations.
    pub errors: Vec<String>,
}

/// A browser's process and its socket. Both protocols frame their messages alike.
pub struct Connection {
    process: Child,
    socket: WebSocket<TcpStream>,
    pub session: Value,
    calls: u64,
    log: Log,
    record: fn(&mut Log, &str, &Value),
}

impl Connection {
    /// The browser prints its URL after `announcement`. `record` is given each event.
    pub fn open(
        command: &mut Command,
        announcement: &str,
        path: &str,
        record: fn(&mut Log, &str, &Value),
    ) -> Self {
        command.arg("about:blank").stdin(Stdio::null()).stdout(Stdio::null());
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = log.find_map(|line| Some(line.strip_prefix(announcement)?.to_owned() + path));
        let url = url.expect("the browser did not start");
        std::thread::spawn(move || log.count());
        let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
        // Firefox takes long to start on a busy machine.
        stream.set_read_timeout(Some(PATIENCE * 3)).unwrap();
        stream.set_nodelay(true).unwrap();
        let socket = tungstenite::client(&url, stream).unwrap().0;
        Self { process, socket, session: Value::Null, calls: 0, log: Log::default(), record }
    }

    /// The result, or else the whole answer with its error.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.socket.send(Message::text(request.to_string())).unwrap();
        loop {
            let answer = self.socket.read().unwrap_or_else(|error| panic!("{request}: {error}"));
            let Message::Text(text) = answer else { continue };
            let message: Value = serde_json::from_str(&text).unwrap();
            match message["method"].as_str() {
                Some(name) => (self.record)(&mut self.log, name, &message["params"]),
                None if message["id"] == self.calls => {
                    return message.get("result").unwrap_or(&message).clone();
                }
                None => {}
            }
        }
    }

    /// Asking first lets the browser end its other processes.
    pub fn close(&mut self, method: &str) {
        let request = json!({ "id": 0, "method": method, "params": {} });
        let _ = self.socket.send(Message::text(request.to_string()));
        let start = Instant::now();
        while self.process.try_wait().is_ok_and(|status| status.is_none())
            && start.elapsed() < Duration::from_secs(5)
        {
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Browser {
    driver: Box<dyn Driver>,
    with_script: bool,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// `None` if the browser is not installed, and for Firefox without script: it cannot be driven then.
    pub fn start(with_script: bool) -> Option<Self> {
        let profile = tempfile::tempdir().unwrap();
        let driver: Box<dyn Driver> = match std::env::var("STILLFRAME_BROWSER").as_deref() {
            Ok("firefox") if with_script => Box::new(Firefox::start(profile.path())?),
            Ok("firefox") => return None,
            _ => Box::new(Chromium::start(profile.path(), with_script)?),
        };
        Some(Self { driver, with_script, _profile: profile })
    }

    /// A command of the browser's own protocol.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.driver.connection().call(method, parameters)
    }

    /// Loads a file afresh, over `file://`.
    pub fn open(&mut self, file: &Path, fragment: &str) {
        self.visit(&format!("file://{}{fragment}", file.display()));
        self.settle();
    }

    pub fn visit(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.driver.navigate(url);
            self.wait_until(&format!(
                "(location.href === 'about:blank') === {} && document.readyState === 'complete'",
                url == "about:blank"
            ));
        }
    }

    /// Follows a link within the open file.
    pub fn go(&mut self, fragment: &str) {
        self.eval(&format!("location.hash = {}", json!(fragment)));
        // The event that is on its way gets there first.
        self.eval("new Promise((resolve) => setTimeout(resolve))");
        self.settle();
    }

    /// The page may be gone before it answers, so a caller waits for the one that it expects.
    pub fn back(&mut self) {
        let _ = self.try_eval("history.back()");
    }

    pub fn settle(&mut self) {
        // A server may forbid script.
        if self.with_script && self.try_eval("location.protocol") != Ok(json!("http:")) {
            self.wait_until(IS_SETTLED);
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        self.driver.resize(width, height);
    }

    /// The value of an expression. This works even while the page's own scripts are off.
    pub fn eval(&mut self, expression: &str) -> Value {
        self.try_eval(expression).unwrap_or_else(|error| panic!("{expression}: {error}"))
    }

    fn try_eval(&mut self, expression: &str) -> Result<Value, Value> {
        let shown = "var shown = (selector) => [...document.querySelectorAll(selector)].filter((found) => found.checkVisibility());";
        let script =
            format!("{shown} (async () => JSON.stringify(await ({expression})) ?? 'null')()");
        Ok(serde_json::from_str(self.driver.evaluate(&script)?.as_str().unwrap()).unwrap())
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        let start = Instant::now();
        while self.try_eval(&format!("Boolean({condition})")) != Ok(json!(true)) {
            let errors = &self.driver.connection().log.errors;
            assert!(start.elapsed() < PATIENCE, "still false: {condition}; errors: {errors:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The text of each visible element that matches, with white space folded.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!("shown({selector:?}).map((found) => (found.innerText ?? found.textContent).replace(/\\s+/g, ' ').trim())"));
        serde_json::from_value(texts).unwrap()
    }

    /// Scrolls to the first visible match that holds the text, and gives its left, top, width and height.
    pub fn locate(&mut self, selector: &str, text: &str) -> [f64; 4] {
        let find =
            format!("shown({selector:?}).find((found) => found.textContent.includes({text:?}))");
        self.wait_until(&find);
        let measure = "found.scrollIntoView({ block: 'center' }); const box = found.getClientRects()[0]; return [box.x, box.y, box.width, box.height]";
        serde_json::from_value(self.eval(&format!("((found) => {{ {measure} }})({find})"))).unwrap()
    }

    /// Clicks with the mouse, as a reader would.
    pub fn click(&mut self, selector: &str, text: &str) {
        let [left, top, width, height] = self.locate(selector, text);
        let point = (left + width / 2.0, top + height / 2.0);
        self.drag(Pointer::Mouse, point, point);
    }

    pub fn hover(&mut self, point: (f64, f64)) {
        self.driver.hover(point);
    }

    pub fn drag(&mut self, pointer: Pointer, from: (f64, f64), to: (f64, f64)) {
        self.driver.drag(pointer, from, to);
        self.settle();
    }

    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector, "");
        self.type_text(text);
    }

    pub fn type_text(&mut self, text: &str) {
        self.driver.type_text(text);
        self.settle();
    }

    /// Nothing went wrong, and nothing was loaded but the report's own files.
    pub fn assert_self_contained(&mut self) {
        self.eval("0");
        let Log { requests, errors } = &self.driver.connection().log;
        assert_eq!(*errors, Vec::<String>::new());
        let is_own = |url: &str| {
            let path = url.split('#').next().unwrap();
            url.starts_with("file://") && (path.ends_with(".html") || path.ends_with("/report.js"))
        };
        let is_inline =
            |url: &str| ["data:", "blob:", "about:"].iter().any(|it| url.starts_with(it));
        let foreign = Vec::from_iter(requests.iter().filter(|url| !is_own(url) && !is_inline(url)));
        assert!(foreign.is_empty(), "the page loaded {foreign:?}");
        assert!(requests.iter().any(|url| is_own(url)), "requests are not being recorded");
    }
}
