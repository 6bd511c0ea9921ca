//! The `.syms.json` file that samply writes beside a profile.
//!
//! Only its names are used. samply 0.13 stores the lines and inlined frames of one address for each
//! symbol, and nothing tells which.

use std::io::Read;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::profile::{Address, CodeLocation, FunctionKind, Position, Profile};
use crate::read::fault::{Result, bail};
use crate::read::input::Input;
use crate::read::json::{self, Outline, Text};

#[derive(Deserialize)]
struct Sidecar {
    string_table: Vec<Text>,
    data: Vec<LibrarySymbols>,
}

#[derive(Deserialize)]
struct LibrarySymbols {
    debug_id: String,
    symbol_table: Vec<RawSymbol>,
    known_addresses: Vec<(u64, usize)>,
}

#[derive(Deserialize)]
struct RawSymbol {
    rva: u64,
    symbol: usize,
}

pub fn is_sidecar(outline: &Outline) -> bool {
    outline.has("string_table") && outline.has("data")
}

/// Names the frames that have only an address. Returns a warning if the sidecar is unusable.
pub fn name_addresses(profile_path: &Path, profile: &mut Profile) -> Option<String> {
    // The profile may have been compressed or decompressed since.
    let stem = profile_path.with_extension("");
    let paths = [profile_path, &stem].map(|path| path.with_extension("syms.json"));
    let appended = profile_path.with_added_extension("syms.json");
    let path = paths
        .into_iter()
        .chain([appended])
        .find(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0))?;
    profile.companions.push(path.clone());
    let fault = apply(&path, profile).err()?;
    Some(format!("The names in {} were not used: {fault}.", path.display()))
}

fn apply(path: &Path, profile: &mut Profile) -> Result<()> {
    let mut text = Vec::new();
    Input::open(path, &|_| ())?.text()?.read_to_end(&mut text)?;
    // The parser's complaint would quote the file, which may be a link to a secret.
    let Ok(sidecar) = json::parse::<Sidecar>(&text) else {
        bail!("it is damaged, or not samply's")
    };
    let libraries: FxHashMap<_, _> = (profile.libraries.iter())
        .filter_map(|(id, library)| Some((library.breakpad_id.as_deref()?, id)))
        .collect();
    let mut names = FxHashMap::default();
    for symbols in &sidecar.data {
        let Some(&library) = libraries.get(&*breakpad_id(&symbols.debug_id)) else { continue };
        for &(address, index) in &symbols.known_addresses {
            let symbol = symbols.symbol_table.get(index);
            let named =
                symbol.and_then(|raw| Some((raw.rva, sidecar.string_table.get(raw.symbol)?)));
            let Some(named) = named else { bail!("address {address:#x} has no valid symbol") };
            names.insert((library, Address(address)), named);
        }
    }
    for id in profile.frames.ids() {
        let frame = profile.frames[id];
        let is_unnamed = profile.functions[frame.function].kind == FunctionKind::Unnamed;
        let Some(code) = frame.code.filter(|_| is_unnamed) else { continue };
        let Some(&(start, name)) = names.get(&(code.library, code.address)) else { continue };
        let symbol = Some(profile.add_symbol(code.library, Address(start), name));
        let function = profile.add_named_function(name, Position::default(), Some(code.library));
        profile.frames[id].function = function;
        profile.frames[id].code = Some(CodeLocation { symbol, ..code });
    }
    Ok(())
}

/// A debug id is a hyphenated UUID, followed by the age only if that is not zero.
fn breakpad_id(debug_id: &str) -> String {
    let digits = debug_id.replace('-', "").to_uppercase();
    if digits.len() == 32 { digits + "0" } else { digits }
}
