//! The fast counts against a naive one, on random profiles that are full of recursion.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Report, cost, drawn, fixture, number, report_of};

type Costs<K> = BTreeMap<K, (f64, f64)>;

/// Walks every sample's stack with a set.
fn naive<F, K: Ord + Clone>(samples: &[(Vec<F>, f64)], keys: impl Fn(&[F]) -> Vec<K>) -> Costs<K> {
    let mut costs = Costs::new();
    for (stack, weight) in samples {
        let keys = keys(stack);
        for key in keys.iter().collect::<BTreeSet<_>>() {
            costs.entry(key.clone()).or_default().1 += weight;
        }
        if let Some(leaf) = keys.last() {
            costs.get_mut(leaf).unwrap().0 += weight;
        }
    }
    costs
}

/// A function, its tier if it is JavaScript, and a line.
type Frame = (&'static str, Option<&'static str>, u64);

fn random_profile(seed: u64) -> (Vec<(Vec<Frame>, f64)>, Report) {
    let mut random = fastrand::Rng::with_seed(seed);
    let frame = |random: &mut fastrand::Rng| {
        let name = ["a", "b", "c", "X", "Y"][random.usize(..5)];
        (
            name,
            (name < "a").then(|| ["interpreter", "baseline", "ion"][random.usize(..3)]),
            random.u64(2..5),
        )
    };
    let mut stack: Vec<Frame> = Vec::new();
    let samples: Vec<_> = (0..60)
        .map(|_| {
            stack.truncate(random.usize(..=stack.len()));
            (0..random.usize(1..5)).for_each(|_| stack.push(frame(&mut random)));
            (stack.clone(), f64::from(random.u8(1..8)) / 4.0)
        })
        .collect();
    let lines = samples.iter().enumerate().map(|(index, (stack, weight))| {
        let frames: Vec<_> = stack
            .iter()
            .map(|(name, tier, line)| {
                format!("{name}{}:{line}", tier.map(|tier| format!("@{tier}")).unwrap_or_default())
            })
            .collect();
        format!(
            "{}1x {} weighs {weight}\n",
            if index == 30 { "thread other\n" } else { "" },
            frames.join(" > ")
        )
    });
    let report = drawn(&lines.collect::<String>(), &[]);
    (samples, report)
}

#[test]
fn functions_lines_calls_and_tiers_match_a_naive_count() {
    for seed in 0..20 {
        let (samples, report) = random_profile(seed);
        let names = report.names();
        let functions: Costs<_> = names.iter().map(|&name| (name, report.cost(name))).collect();
        assert_eq!(
            functions,
            naive(&samples, |stack| stack.iter().map(|frame| frame.0).collect()),
            "seed {seed}"
        );

        let lines: Costs<_> = names
            .iter()
            .flat_map(|&name| {
                report.lines(name).into_iter().map(move |(line, cost)| ((name, line), cost))
            })
            .collect();
        assert_eq!(
            lines,
            naive(&samples, |stack| stack.iter().map(|frame| (frame.0, frame.2)).collect()),
            "seed {seed}"
        );

        let pairs =
            naive(&samples, |stack| stack.windows(2).map(|pair| (pair[0].0, pair[1].0)).collect());
        let pairs: BTreeMap<_, _> = pairs.into_iter().map(|(pair, cost)| (pair, cost.1)).collect();
        for side in ["callers", "callees"] {
            let edges = names.iter().flat_map(|&name| {
                report.function(name)[side].as_array().unwrap().iter().map(move |edge| (name, edge))
            });
            let edges = edges.map(|(name, edge)| {
                let other = names[number(&edge["function"]) as usize];
                (
                    if side == "callers" { (other, name) } else { (name, other) },
                    number(&edge["total"]),
                )
            });
            assert_eq!(edges.collect::<BTreeMap<_, _>>(), pairs, "{side}, seed {seed}");
        }

        for (name, scope) in ["X", "Y"]
            .into_iter()
            .flat_map(|name| ["self", "nearest", "total"].map(|scope| (name, scope)))
        {
            let expected = naive(&samples, |stack| {
                let frame = match scope {
                    "self" => stack.last(),
                    "nearest" => stack.iter().rfind(|frame| frame.1.is_some()),
                    _ => stack.iter().rfind(|frame| frame.0 == name),
                };
                Vec::from_iter(frame.filter(|frame| frame.0 == name).and_then(|frame| frame.1))
            });
            let tiers = report.function(name)["tiers"][scope].as_object().unwrap();
            let tiers: Costs<_> = tiers
                .iter()
                .map(|(tier, weight)| (tier.as_str(), (number(weight), number(weight))))
                .collect();
            assert_eq!(tiers, expected, "{name} {scope}, seed {seed}");
        }
    }
}

#[test]
fn instructions_match_a_naive_count() {
    let binaries = fixture("c-recursion/bin");
    // By GNU objdump: where the first instructions of `walk` start, and the next one after them.
    let starts = [
        0x12d0, 0x12d1, 0x12d4, 0x12d6, 0x12d7, 0x12d9, 0x12db, 0x12de, 0x12e0, 0x12e5, 0x12e7,
        0x12ea,
    ];
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let samples: Vec<(Vec<u64>, f64)> = (0..40)
            .map(|_| {
                (
                    (0..random.usize(1..7))
                        .map(|_| random.u64(starts[0]..starts[starts.len() - 1]))
                        .collect(),
                    1.0,
                )
            })
            .collect();
        let (mut prefixes, mut addresses, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        for (stack, _) in &samples {
            for (depth, address) in stack.iter().enumerate() {
                prefixes.push((depth > 0).then(|| addresses.len() - 1));
                addresses.push(address);
            }
            leaves.push(addresses.len() - 1);
        }
        let rows: Vec<_> = (0..addresses.len()).collect();
        let profile = json!({
            "meta": { "preprocessedProfileVersion": 49 },
            "libs": [{ "name": "demo", "codeId": "09e3def60296d88a4ec2e283c1eebb08345c7e5d" }],
            "threads": [{
                "samples": { "stack": leaves, "time": rows[..leaves.len()] },
                "stackTable": { "prefix": prefixes, "frame": rows },
                "frameTable": { "address": addresses, "func": vec![0; rows.len()] },
                "funcTable": { "name": [0], "resource": [0] }, "resourceTable": { "lib": [0] }, "stringArray": ["0x0"],
            }],
        });
        let report = report_of(profile.to_string(), &["--binaries", &binaries]);
        let listed: &Vec<Value> = report.json["symbols"][0]["instructions"].as_array().unwrap();
        let sampled: Costs<_> = listed
            .iter()
            .map(|row| (row["address"].as_u64().unwrap(), cost(row)))
            .filter(|(_, cost)| cost.1 > 0.0)
            .collect();
        let containing = |address: &u64| *starts.iter().rfind(|&start| start <= address).unwrap();
        assert_eq!(
            sampled,
            naive(&samples, |stack| stack.iter().map(containing).collect()),
            "seed {seed}"
        );
    }
}
