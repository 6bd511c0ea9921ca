//! Headless Chromium, driven over its DevTools protocol.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

/// Only ever waited out when a test is about to fail.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Browser {
    process: Child,
    socket: WebSocket<TcpStream>,
    session: Option<String>,
    calls: u64,
    /// Every URL that a page asked for, its own included.
    pub requests: Vec<String>,
    /// Exceptions, policy violations and dialogs.
    pub errors: Vec<String>,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// `None` if Chromium is not installed. `CHROMIUM` can name it.
    pub fn start(with_script: bool) -> Option<Self> {
        let names = [
            "chromium",
            "chromium-browser",
            "google-chrome",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        ];
        let program =
            std::env::var_os("CHROMIUM").map(Into::into).or_else(|| super::program(&names))?;
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new(program);
        command.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ]);
        command.args([
            "--disable-component-update",
            "--disable-sync",
            "--remote-debugging-port=0",
            "--window-size=1280,900",
        ]);
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
            // Chromium refuses to start as root otherwise.
            command.arg("--no-sandbox");
        }
        let mut process = command
            .arg("about:blank")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = log
            .find_map(|line| line.strip_prefix("DevTools listening on ").map(str::to_owned))
            .expect("Chromium did not start");
        std::thread::spawn(move || log.count());
        let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let socket = tungstenite::client(&url, stream).unwrap().0;
        let mut browser = Self {
            process,
            socket,
            session: None,
            calls: 0,
            requests: Vec::new(),
            errors: Vec::new(),
            _profile: profile,
        };
        let target =
            browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"]
                .clone();
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.session = attached["sessionId"].as_str().map(str::to_owned);
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setScriptExecutionDisabled", json!({ "value": !with_script }));
        Some(browser)
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": parameters });
        if let Some(session) = &self.session {
            request["sessionId"] = json!(session);
        }
        self.socket.send(Message::text(request.to_string())).unwrap();
        loop {
            let Message::Text(text) = self.socket.read().unwrap() else { continue };
            let message: Value = serde_json::from_str(&text).unwrap();
            let event = &message["params"];
            match message["method"].as_str() {
                Some("Network.requestWillBeSent") => {
                    self.requests.push(event["request"]["url"].as_str().unwrap().to_owned())
                }
                Some("Runtime.exceptionThrown") => self.errors.push(event.to_string()),
                Some("Log.entryAdded") if event["entry"]["level"] == "error" => {
                    self.errors.push(event["entry"]["text"].to_string())
                }
                Some("Page.javascriptDialogOpening") => panic!("the page opened a dialog: {event}"),
                None if message["id"] == self.calls => return message["result"].clone(),
                _ => {}
            }
        }
    }

    /// Loads a file afresh, over `file://`.
    pub fn open(&mut self, file: &Path, fragment: &str) {
        self.visit(&format!("file://{}{fragment}", file.display()));
    }

    pub fn visit(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.call("Page.navigate", json!({ "url": url }));
            self.wait_until(&format!(
                "(location.href === 'about:blank') === {} && document.readyState === 'complete'",
                url == "about:blank"
            ));
        }
    }

    /// The value of an expression. This works even while the page's own scripts are off.
    pub fn eval(&mut self, expression: &str) -> Value {
        let result = self.try_eval(expression);
        assert!(
            result["exceptionDetails"].is_null(),
            "{expression}: {}",
            result["exceptionDetails"]
        );
        result["result"]["value"].clone()
    }

    fn try_eval(&mut self, expression: &str) -> Value {
        let shown = "var shown = (selector) => [...document.querySelectorAll(selector)].filter((found) => found.checkVisibility());";
        self.call("Runtime.evaluate", json!({ "expression": format!("{shown} {expression}"), "returnByValue": true, "awaitPromise": true }))
    }

    pub fn wait_until(&mut self, condition: &str) {
        let start = Instant::now();
        while self.try_eval(&format!("Boolean({condition})"))["result"]["value"] != true {
            assert!(
                start.elapsed() < PATIENCE,
                "still false: {condition}; errors: {:?}",
                self.errors
            );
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
        self.drag(point, point);
    }

    pub fn hover(&mut self, (x, y): (f64, f64)) {
        self.call("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": x, "y": y }));
    }

    pub fn drag(&mut self, from: (f64, f64), to: (f64, f64)) {
        self.hover(from);
        for (kind, (x, y)) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector, "");
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// Nothing went wrong, and nothing was loaded but the pages themselves.
    pub fn assert_self_contained(&mut self) {
        self.eval("0");
        assert_eq!(self.errors, Vec::<String>::new());
        let is_page = |url: &str| {
            url.starts_with("file://") && url.split('#').next().unwrap().ends_with(".html")
        };
        let foreign: Vec<_> = self
            .requests
            .iter()
            .filter(|url| !is_page(url) && !url.starts_with("data:") && !url.starts_with("blob:"))
            .collect();
        assert!(foreign.is_empty(), "the page loaded {foreign:?}");
        assert!(self.requests.iter().any(|url| is_page(url)), "requests are not being recorded");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Asking first lets Chromium end its other processes.
        let _ = self
            .socket
            .send(Message::text(json!({ "id": 0, "method": "Browser.close" }).to_string()));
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
