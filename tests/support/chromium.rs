//! Headless Chromium, driven over its DevTools protocol.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::browser::{Connection, Driver, Log, Pointer};

pub struct Chromium(Connection);

impl Chromium {
    /// `None` if it is not installed. `CHROMIUM` can name it.
    pub fn start(profile: &Path, with_script: bool) -> Option<Self> {
        let names = [
            "chromium",
            "chromium-browser",
            "google-chrome",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        ];
        let program =
            std::env::var_os("CHROMIUM").map(Into::into).or_else(|| super::program(&names))?;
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
        command.arg(format!("--user-data-dir={}", profile.display()));
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.metadata().unwrap()) == 0 {
            // Chromium refuses to start as root otherwise.
            command.arg("--no-sandbox");
        }
        let mut connection = Connection::open(&mut command, "DevTools listening on ", "", record);
        let target = connection.call("Target.createTarget", json!({ "url": "about:blank" }));
        let target = json!({ "targetId": target["targetId"], "flatten": true });
        connection.session = connection.call("Target.attachToTarget", target)["sessionId"].take();
        for domain in ["Page", "Network", "Runtime", "Log"] {
            connection.call(&format!("{domain}.enable"), json!({}));
        }
        connection.call("Emulation.setScriptExecutionDisabled", json!({ "value": !with_script }));
        Some(Self(connection))
    }
}

fn record(log: &mut Log, name: &str, event: &Value) {
    match name {
        "Network.requestWillBeSent" => {
            log.requests.push(event["request"]["url"].as_str().unwrap().to_owned())
        }
        "Runtime.exceptionThrown" => log.errors.push(event.to_string()),
        "Log.entryAdded" if event["entry"]["level"] == "error" => {
            log.errors.push(event["entry"]["text"].to_string())
        }
        "Page.javascriptDialogOpening" => panic!("the page opened a dialog: {event}"),
        _ => {}
    }
}

impl Driver for Chromium {
    fn connection(&mut self) -> &mut Connection {
        &mut self.0
    }

    fn navigate(&mut self, url: &str) {
        self.0.call("Page.navigate", json!({ "url": url }));
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value, Value> {
        let request = json!({ "expression": expression, "awaitPromise": true });
        let mut answer = self.0.call("Runtime.evaluate", request);
        match answer["result"]["value"].take() {
            Value::Null => Err(answer),
            value => Ok(value),
        }
    }

    fn hover(&mut self, (x, y): (f64, f64)) {
        self.0.call("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": x, "y": y }));
    }

    fn drag(&mut self, pointer: Pointer, from: (f64, f64), to: (f64, f64)) {
        if pointer == Pointer::Finger {
            let middle = (from.0.midpoint(to.0), from.1.midpoint(to.1));
            for (kind, (x, y)) in [("touchStart", from), ("touchMove", middle), ("touchMove", to)] {
                let event = json!({ "type": kind, "touchPoints": [{ "x": x, "y": y }] });
                self.0.call("Input.dispatchTouchEvent", event);
            }
            let end = json!({ "type": "touchEnd", "touchPoints": [] });
            return drop(self.0.call("Input.dispatchTouchEvent", end));
        }
        self.hover(from);
        for (kind, (x, y)) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.0.call("Input.dispatchMouseEvent", event);
        }
    }

    fn type_text(&mut self, text: &str) {
        self.0.call("Input.insertText", json!({ "text": text }));
    }

    fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.0.call("Emulation.setDeviceMetricsOverride", size);
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.0.close("Browser.close");
    }
}
