//! The `.syms.json` file that samply writes beside a profile.
//!
//! Only its names are used. samply 0.13 stores the lines and inlined frames of one address for each
//! symbol, and nothing tells which.

use std::io::Read;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::profile::{
    Address, CodeLocation, Diagnostic, DiagnosticKind, Frame, LibraryId, Position, Profile, Value,
    phrase,
};
use crate::read::fault::{Result, bail};
use crate::read::input::Input;
use crate::read::json::{self, Outline, Text};

#[derive(Deserialize)]
struct RawSidecar {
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

#[derive(Default)]
pub struct Sidecar {
    names: Vec<Text>,
    /// By Breakpad id and address: where the symbol starts, and the index of its name.
    symbols: FxHashMap<String, FxHashMap<Address, (Address, usize)>>,
}

impl Sidecar {
    /// Empty if the profile has none.
    pub fn beside(
        profile_path: &Path,
        profile: &mut Profile,
    ) -> std::result::Result<Self, Box<Diagnostic>> {
        // The profile may have been compressed or decompressed since.
        let stem = profile_path.with_extension("");
        let paths = [profile_path, &stem].map(|path| path.with_extension("syms.json"));
        let mut paths = paths.into_iter().chain([profile_path.with_added_extension("syms.json")]);
        let Some(path) =
            paths.find(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0))
        else {
            return Ok(Self::default());
        };
        profile.companions.push(path.clone());
        Self::read(&path).map_err(|fault| {
            let problem = phrase!(
                "The names in {} were not used: {}.",
                Value::path(&path),
                Value::quote(fault)
            );
            Box::new(Diagnostic::new(DiagnosticKind::Damage, problem))
        })
    }

    fn read(path: &Path) -> Result<Self> {
        let mut text = Vec::new();
        Input::open(path, &|_| ())?.text()?.read_to_end(&mut text)?;
        // The parser's complaint would quote the file, which may be a link to a secret.
        let Ok(raw) = json::parse::<RawSidecar>(&text) else {
            bail!("it is damaged, or not samply's")
        };
        let mut sidecar = Self { names: raw.string_table, ..Self::default() };
        for library in &raw.data {
            let symbols = sidecar.symbols.entry(breakpad_id(&library.debug_id)).or_default();
            for &(address, index) in &library.known_addresses {
                let symbol = library.symbol_table.get(index);
                let Some(symbol) = symbol.filter(|raw| raw.symbol < sidecar.names.len()) else {
                    bail!("address {address:#x} has no valid symbol")
                };
                symbols.insert(Address(address), (Address(symbol.rva), symbol.symbol));
            }
        }
        Ok(sidecar)
    }

    /// The frame for an address that the profile itself does not name.
    pub fn frame(&self, library: LibraryId, address: Address, profile: &mut Profile) -> Frame {
        let id = profile.libraries[library].breakpad_id.as_ref();
        let Some(&(start, name)) = id.and_then(|id| self.symbols.get(id)?.get(&address)) else {
            return profile.unnamed_frame(library, address);
        };
        let name = &self.names[name];
        let symbol = Some(profile.add_symbol(library, start, name));
        let function = profile.add_named_function(name, Position::default(), Some(library));
        Frame { code: Some(CodeLocation { library, address, symbol }), ..Frame::of(function) }
    }
}

/// A debug id is a hyphenated UUID, followed by the age only if that is not zero.
fn breakpad_id(debug_id: &str) -> String {
    let digits = debug_id.replace('-', "").to_uppercase();
    if digits.len() == 32 { digits + "0" } else { digits }
}
