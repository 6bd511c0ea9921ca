//! Headless Firefox, driven over WebDriver BiDi.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::browser::{Connection, Driver, Log, Pointer};

/// Everything but loopback goes to a proxy that never answers, so that Firefox contacts no server.
const PREFERENCES: &str = r#"
user_pref("network.proxy.type", 1);
user_pref("network.proxy.socks", "127.0.0.1");
user_pref("network.proxy.socks_port", PORT);
user_pref("network.proxy.socks5_remote_dns", true);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.disabled", true);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("fission.autostart", false);
"#;

pub struct Firefox {
    connection: Connection,
    context: Value,
    /// The proxy, which never answers.
    _dead_end: std::net::TcpListener,
}

impl Firefox {
    /// `None` if it is not installed.
    pub fn start(profile: &Path) -> Option<Self> {
        let mut command = Command::new(super::program(&["firefox-esr", "firefox"])?);
        let dead_end = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = dead_end.local_addr().unwrap().port().to_string();
        std::fs::write(profile.join("user.js"), PREFERENCES.replace("PORT", &port)).unwrap();
        command.args(["--headless", "--no-remote", "--remote-debugging-port=0", "--profile"]);
        command.arg(profile).env("HOME", profile);
        let mut connection =
            Connection::open(&mut command, "WebDriver BiDi listening on ", "/session", record);
        connection.call("session.new", json!({ "capabilities": {} }));
        let events = ["log.entryAdded", "network.beforeRequestSent", "browsingContext"];
        connection.call("session.subscribe", json!({ "events": events }));
        let context = connection.call("browsingContext.create", json!({ "type": "tab" }));
        let context = context["context"].clone();
        let mut firefox = Self { connection, context, _dead_end: dead_end };
        firefox.resize(1280, 760);
        Some(firefox)
    }

    fn call(&mut self, method: &str, mut parameters: Value) -> Value {
        parameters["context"] = self.context.clone();
        self.connection.call(method, parameters)
    }

    fn point(&mut self, kind: &str, actions: Value) {
        let parameters = json!({ "pointerType": kind });
        let source =
            json!({ "type": "pointer", "id": kind, "parameters": parameters, "actions": actions });
        self.call("input.performActions", json!({ "actions": [source] }));
    }
}

fn record(log: &mut Log, name: &str, event: &Value) {
    match name {
        "network.beforeRequestSent" => {
            log.requests.push(event["request"]["url"].as_str().unwrap().to_owned())
        }
        "browsingContext.load" if event["url"] != "about:blank" => {
            log.requests.push(event["url"].as_str().unwrap().to_owned())
        }
        "log.entryAdded" if event["level"] == "error" => log.errors.push(event.to_string()),
        "browsingContext.userPromptOpened" => panic!("the page opened a dialog: {event}"),
        _ => {}
    }
}

fn move_to((x, y): (f64, f64)) -> Value {
    json!({ "type": "pointerMove", "x": x.round() as i64, "y": y.round() as i64 })
}

impl Driver for Firefox {
    fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }

    fn navigate(&mut self, url: &str) {
        self.call("browsingContext.navigate", json!({ "url": url, "wait": "complete" }));
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value, Value> {
        let target = json!({ "context": self.context });
        let request = json!({ "expression": expression, "target": target, "awaitPromise": true });
        let mut answer = self.connection.call("script.evaluate", request);
        match answer["result"]["value"].take() {
            Value::Null => Err(answer),
            value => Ok(value),
        }
    }

    fn hover(&mut self, point: (f64, f64)) {
        self.point("mouse", json!([move_to(point)]));
    }

    fn drag(&mut self, pointer: Pointer, from: (f64, f64), to: (f64, f64)) {
        let [down, up] = ["pointerDown", "pointerUp"].map(|it| json!({ "type": it, "button": 0 }));
        let kind = if pointer == Pointer::Finger { "touch" } else { "mouse" };
        self.point(kind, json!([move_to(from), down, move_to(to), up]));
    }

    fn type_text(&mut self, text: &str) {
        let keys = text
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|it| json!({ "type": it, "value": key })));
        let source = json!({ "type": "key", "id": "keys", "actions": Vec::from_iter(keys) });
        self.call("input.performActions", json!({ "actions": [source] }));
    }

    fn resize(&mut self, width: u32, height: u32) {
        let viewport = json!({ "width": width, "height": height });
        self.call("browsingContext.setViewport", json!({ "viewport": viewport }));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        self.connection.close("browser.close");
    }
}
