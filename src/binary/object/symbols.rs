//! Which emitted function an address belongs to.

use std::ops::Range;

use object::{Object, ObjectSection, SectionKind};
use rustc_hash::FxHashMap;

use super::code::Mode;
use super::demangle::demangle;
use crate::profile::Address;

#[derive(Clone, Debug)]
pub struct NativeSymbol {
    pub start: Address,
    pub size: u64,
    /// Demangled. Absent for a function of stripped code, of which only the extent is known.
    pub name: Option<String>,
}

pub struct RawSymbol {
    pub start: Address,
    /// 0 if unknown.
    pub size: u64,
    /// Where its section ends, which bounds a symbol of unknown size.
    pub limit: Address,
    /// Empty if only the extent is known.
    pub name: Box<str>,
    pub is_global: bool,
}

impl RawSymbol {
    pub fn unnamed(start: Address, size: u64) -> Self {
        let limit = Address(start.0.saturating_add(size));
        Self { start, size, limit, name: "".into(), is_global: false }
    }
}

/// The code sections of a file whose symbols have no sizes.
pub struct TextSections {
    base: u64,
    ranges: Vec<Range<u64>>,
}

impl TextSections {
    pub fn of<'a>(file: &impl Object<'a>, base: u64) -> Self {
        let text = file.sections().filter(|section| section.kind() == SectionKind::Text);
        let ranges = text.map(|text| text.address()..text.address().saturating_add(text.size()));
        Self { base, ranges: ranges.collect() }
    }

    /// `None` if the address is not one of code.
    pub fn function(&self, address: u64, name: Box<str>, is_global: bool) -> Option<RawSymbol> {
        let section = self.ranges.iter().find(|section| section.contains(&address))?;
        let (start, limit) =
            (Address(address.checked_sub(self.base)?), Address(section.end - self.base));
        Some(RawSymbol { start, size: 0, limit, name, is_global })
    }
}

/// What a slot of the GOT or the import table points to.
#[derive(Clone)]
pub enum Pointee {
    Named(String),
    Local(Address),
}

#[derive(Default)]
pub struct SymbolTable {
    symbols: Vec<RawSymbol>,
    pub slots: FxHashMap<Address, Pointee>,
}

/// What the headers and tables of a build's files say about its addresses.
#[derive(Default)]
pub struct Tables {
    pub symbols: Vec<RawSymbol>,
    pub slots: FxHashMap<Address, Pointee>,
    pub modes: Vec<(Address, Mode)>,
}

impl SymbolTable {
    pub fn new(symbols: Vec<RawSymbol>) -> Self {
        let mut table = Self::default();
        table.extend(symbols);
        table
    }

    pub fn extend(&mut self, more: Vec<RawSymbol>) {
        if more.is_empty() {
            return;
        }
        let symbols = &mut self.symbols;
        symbols.extend(more);
        // Of several names for one address, the one that programmers call wins: `malloc`, not `__libc_malloc`.
        let rank = |symbol: &RawSymbol| {
            let underscores = symbol.name.bytes().take_while(|&byte| byte == b'_').count();
            (symbol.name.is_empty(), symbol.size == 0, !symbol.is_global, underscores)
        };
        symbols.sort_unstable_by(|a, b| {
            a.start.cmp(&b.start).then_with(|| (rank(a), &a.name).cmp(&(rank(b), &b.name)))
        });
        symbols.dedup_by(|next, kept| {
            if next.start == kept.start && kept.size == 0 {
                kept.size = next.size;
            }
            // A label or an unwind record inside another symbol is no function.
            let is_label = (next.size == 0 || next.name.is_empty()) && !kept.name.is_empty();
            next.start == kept.start || (is_label && next.start.0 - kept.start.0 < kept.size)
        });
        for index in 0..symbols.len() {
            let next = symbols.get(index + 1).map_or(Address(u64::MAX), |next| next.start);
            let symbol = &mut symbols[index];
            if symbol.size == 0 {
                symbol.size = symbol.limit.min(next).0.saturating_sub(symbol.start.0);
            } else if symbol.name.is_empty() {
                symbol.size = symbol.size.min(next.0 - symbol.start.0);
            }
        }
    }

    pub fn raw(&self, address: Address) -> Option<&RawSymbol> {
        let before = self.symbols.partition_point(|symbol| symbol.start <= address);
        self.symbols[..before].last().filter(|symbol| address.0 - symbol.start.0 < symbol.size)
    }

    pub fn containing(&self, address: Address) -> Option<NativeSymbol> {
        self.raw(address).map(|symbol| NativeSymbol {
            start: symbol.start,
            size: symbol.size,
            name: (!symbol.name.is_empty()).then(|| demangle(&symbol.name)),
        })
    }

    pub fn pointee(&self, slot: Address) -> Option<Pointee> {
        self.slots.get(&slot).map(|pointee| match pointee {
            Pointee::Named(name) => Pointee::Named(demangle(name)),
            Pointee::Local(address) => Pointee::Local(*address),
        })
    }
}
