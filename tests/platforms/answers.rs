//! What LLVM's tools say about a fixture, and profiles that sample it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::sketch::sketch;
use crate::support::{Report, Scratch, fixture, number, text_of};

pub struct Answers {
    /// As a profile describes it.
    pub library: Value,
    pub instructions: Vec<Instruction>,
}

pub struct Instruction {
    pub address: u64,
    pub text: String,
    /// Function, file and line, outermost first.
    pub frames: Vec<(String, String, u64)>,
}

pub fn bin(path: &str) -> String {
    fixture(&format!("platforms/bin/{path}"))
}

pub fn bytes(path: &str) -> Vec<u8> {
    std::fs::read(bin(path)).unwrap()
}

pub fn source(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("platforms/src/{name}"))).unwrap()
}

/// What the index says.
pub fn index_text(report: &Report) -> String {
    text_of(&report.html[report.html.find("<table class=\"libraries\">").unwrap()..])
}

/// The address, text and self weight of each listed instruction.
pub fn listed(report: &Report) -> BTreeMap<u64, (String, f64)> {
    let symbols = report.json["symbols"].as_array().unwrap();
    let rows = symbols.iter().flat_map(|symbol| symbol["instructions"].as_array().unwrap());
    let text = |row: &Value| row["text"].as_str().unwrap().to_owned();
    rows.map(|row| (row["address"].as_u64().unwrap(), (text(row), number(&row["self"])))).collect()
}

impl Answers {
    pub fn of(name: &str) -> Self {
        let text =
            std::fs::read_to_string(fixture(&format!("platforms/answers/{name}.txt"))).unwrap();
        let mut lines = text.lines();
        let ids: Vec<_> = lines.next().unwrap().split(' ').collect();
        let library = json!({
            "name": ids[0], "path": format!("/build/demo/{}", ids[0]), "debugName": ids[1], "debugPath": "",
            "breakpadId": ids[2], "codeId": Some(ids[3]).filter(|&id| id != "-"),
        });
        let frame = |text: &str| {
            let [line, file, name] = text.rsplitn(3, ' ').collect::<Vec<_>>()[..] else {
                panic!("{text}")
            };
            (name.to_owned(), file.to_owned(), line.parse().unwrap())
        };
        let instructions = lines.map(|line| {
            let fields: Vec<_> = line.split('\t').collect();
            Instruction {
                address: u64::from_str_radix(fields[0], 16).unwrap(),
                text: fields[1].to_owned(),
                frames: fields[2..].iter().map(|text| frame(text)).collect(),
            }
        });
        Self { library, instructions: instructions.collect() }
    }

    pub fn id(&self, kind: &str) -> &str {
        self.library[kind].as_str().unwrap()
    }

    pub fn addresses_in(&self, function: &str) -> Vec<u64> {
        let own = self.instructions.iter().filter(|it| it.frames[0].0 == function);
        own.map(|it| it.address).collect()
    }

    /// One sample for each stack of addresses, outermost first.
    pub fn profile_of(&self, stacks: &[Vec<u64>]) -> Value {
        let drawn = stacks.iter().map(|stack| {
            let frames: Vec<_> = stack.iter().map(|address| format!("{address:#x}")).collect();
            format!("1x {}\n", frames.join(" > "))
        });
        let mut profile = sketch(&drawn.collect::<String>());
        profile["libs"] = json!([self.library]);
        let thread = &mut profile["threads"][0];
        let names = thread["funcTable"]["name"].as_array().unwrap().clone();
        let address = |name: &Value| {
            let name = thread["stringArray"][name.as_u64().unwrap() as usize].as_str().unwrap();
            u64::from_str_radix(&name[2..], 16).unwrap()
        };
        thread["frameTable"]["address"] = names.iter().map(address).collect();
        thread["funcTable"]["resource"] = json!(vec![0; names.len()]);
        thread["funcTable"]["fileName"] = json!(vec![Value::Null; names.len()]);
        thread["resourceTable"] = json!({ "length": 1, "lib": [0], "name": [0], "type": [1] });
        profile
    }

    /// One sample on each instruction.
    pub fn profile(&self) -> Value {
        self.profile_of(&self.instructions.iter().map(|it| vec![it.address]).collect::<Vec<_>>())
    }

    /// A folder with that profile in it, as `p.json`.
    pub fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("p.json", self.profile().to_string());
        scratch
    }

    pub fn report(&self, folders: &[&str], more: &[&str]) -> Report {
        let flags: Vec<_> =
            folders.iter().map(|folder| format!("--binaries={}", bin(folder))).collect();
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        self.scratch().report(&[&["p.json"], &flags[..], more].concat())
    }

    /// Every function, and the self and total weight of each of its lines.
    #[track_caller]
    pub fn check_lines(&self, report: &Report) {
        let mut expected = BTreeMap::<_, (f64, f64)>::new();
        for Instruction { frames, .. } in &self.instructions {
            for (depth, (name, file, line)) in frames.iter().enumerate() {
                let file = if *line == 0 { "" } else { file };
                let cost = expected.entry((name.as_str(), file, *line)).or_default();
                *cost = (cost.0 + f64::from(depth + 1 == frames.len()), cost.1 + 1.0);
            }
        }
        let mut found = BTreeMap::new();
        for function in report.functions() {
            for row in function["lines"].as_array().unwrap() {
                let line = row["line"].as_u64().unwrap_or(0);
                let file = if line == 0 { "" } else { row["file"].as_str().unwrap() };
                found.insert(
                    (function["name"].as_str().unwrap(), file, line),
                    crate::support::cost(row),
                );
            }
        }
        assert_eq!(found, expected, "{}", report.stderr);
        let names: BTreeSet<_> = expected.keys().map(|key| key.0).collect();
        assert_eq!(report.functions().len(), names.len(), "{:?}", report.names());
    }

    /// Each of llvm-objdump's instructions is listed with its sample, and nothing between them.
    #[track_caller]
    pub fn check_instructions(&self, report: &Report) {
        let listed = listed(report);
        let is_padding = |text: &str| text.starts_with("nop") || text == "int3";
        let found = listed.iter().filter(|(_, (text, _))| !is_padding(text));
        let found: Vec<_> = found.map(|(&address, &(_, own))| (address, own)).collect();
        let expected: Vec<_> = self.instructions.iter().map(|it| (it.address, 1.0)).collect();
        assert_eq!(found, expected, "{listed:#?}\n{}", report.stderr);
    }

    #[track_caller]
    pub fn check(&self, report: &Report) {
        self.check_lines(report);
        self.check_instructions(report);
        assert!(!report.warns("lacks detail"), "{}", report.stderr);
    }
}
