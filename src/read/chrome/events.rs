//! A trace's events as markers.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::profile::{Profile, Strings, ThreadId, Time};
use crate::read::json::{Number, Scalar};
use crate::read::markers::{Edge, Markers};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub ph: &'a str,
    pub cat: Option<&'a RawValue>,
    pid: Option<&'a RawValue>,
    tid: Option<&'a RawValue>,
    id: Option<&'a RawValue>,
    id2: Option<&'a RawValue>,
    pub args: Option<&'a RawValue>,
    pub ts: Number,
    pub dur: Number,
}

impl Event<'_> {
    /// The ids of its process and its thread.
    pub fn thread(&self) -> (String, String) {
        let id = |json: &RawValue| Scalar::parse(json.get()).unwrap_or_default().to_string();
        [self.pid, self.tid].map(|json| json.map(id).unwrap_or_default()).into()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    data: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    function_name: Scalar,
    #[serde(rename = "type")]
    kind: Scalar,
    url: Scalar,
    message: Scalar,
}

#[derive(Default)]
pub struct Events {
    /// By the JSON of the process's id and the thread's, with a line break between them.
    threads: IndexMap<String, Markers, FxBuildHasher>,
    /// The thread on which each asynchronous interval began, since it can end on another.
    began_on: FxHashMap<String, usize>,
    key: String,
}

impl Events {
    /// Passes over what is no instant or interval: counters, flows, metadata and any other shape.
    pub fn add(&mut self, event: &Event, strings: &mut Strings) -> Option<()> {
        if !["X", "B", "E", "b", "e", "S", "F", "I", "i", "n", "R"].contains(&event.ph) {
            return None;
        }
        let (time, pid) = (Time::from_millis(event.ts.0 / 1e3)?, event.pid?.get());
        self.key.clear();
        self.key.extend([pid, "\n", event.tid?.get()]);
        let mut thread = match self.threads.get_index_of(&self.key) {
            Some(known) => known,
            None => self.threads.insert_full(self.key.clone(), Markers::default()).0,
        };
        let name = (!event.name.is_empty()).then(|| strings.intern(&event.name));
        let text = event.args.and_then(text).map(|text| strings.intern(&text));
        let mut key = None;
        if let "b" | "e" | "S" | "F" = event.ph {
            let category = event.cat.map_or("", RawValue::get);
            let id = format!("{pid} {category} {} {}", event.id.or(event.id2)?.get(), event.name);
            key = Some(strings.intern(&id));
            match event.ph {
                "b" | "S" => _ = self.began_on.insert(id, thread),
                _ => thread = self.began_on.get(&id).copied().unwrap_or(thread),
            }
        }
        let markers = &mut self.threads[thread];
        match event.ph {
            "B" | "b" | "S" => markers.add_edge(Edge { is_start: true, key, name, text, time }),
            "E" | "e" | "F" => markers.add_edge(Edge { is_start: false, key, name, text, time }),
            _ => {
                let end = Time::from_millis((event.ts.0 + event.dur.0) / 1e3);
                markers.add(name?, text, time, end.unwrap_or(time));
            }
        }
        Some(())
    }

    /// Keeps the markers of the threads that were sampled.
    pub fn finish(self, sampled: &[ThreadId], profile: &mut Profile) {
        let mut by_id = FxHashMap::<_, Vec<_>>::default();
        for &id in sampled {
            let thread = &profile.threads[id];
            by_id.entry([thread.pid.clone(), thread.tid.clone()]).or_default().push(id);
        }
        for (key, markers) in self.threads {
            let ids = <[&str; 2]>::from(key.split_once('\n').unwrap_or_default());
            let ids = ids.map(|json| Scalar::parse(json).unwrap_or_default().to_string());
            if let Some(threads) = by_id.get(&ids) {
                profile.add_markers(threads.clone(), markers.finish());
            }
        }
    }
}

fn text(arguments: &RawValue) -> Option<String> {
    let Arguments { data } = serde_json::from_str(arguments.get()).ok()?;
    let parts = [&data.function_name, &data.kind, &data.message, &data.url];
    let parts = parts.into_iter().filter_map(Scalar::text).filter(|part| !part.is_empty());
    Some(Vec::from_iter(parts).join(" ")).filter(|text| !text.is_empty())
}
