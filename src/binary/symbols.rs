//! Which emitted function an address belongs to.

use super::demangle::demangle;
use crate::profile::Address;

#[derive(Clone, Debug)]
pub struct NativeSymbol {
    pub start: Address,
    pub size: u64,
    /// Demangled.
    pub name: String,
}

pub struct RawSymbol {
    pub start: Address,
    /// 0 if unknown.
    pub size: u64,
    /// Where its section ends, which bounds a symbol of unknown size.
    pub limit: Address,
    pub name: Box<str>,
    pub is_global: bool,
}

#[derive(Default)]
pub struct SymbolTable(Vec<RawSymbol>);

impl SymbolTable {
    pub fn new(mut symbols: Vec<RawSymbol>) -> Self {
        // Of several names for one address, the one that programmers call wins: `malloc`, not `__libc_malloc`.
        let rank = |symbol: &RawSymbol| {
            let underscores = symbol.name.bytes().take_while(|&byte| byte == b'_').count();
            (symbol.start, symbol.size == 0, !symbol.is_global, underscores)
        };
        symbols.sort_unstable_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.name.cmp(&b.name)));
        // A label without a size inside another symbol is no function.
        symbols.dedup_by(|next, kept| {
            next.start == kept.start || (next.size == 0 && next.start.0 - kept.start.0 < kept.size)
        });
        for index in 0..symbols.len() {
            let next = symbols.get(index + 1).map(|next| next.start);
            let symbol = &mut symbols[index];
            if symbol.size == 0 {
                symbol.size =
                    symbol.limit.min(next.unwrap_or(symbol.limit)).0.saturating_sub(symbol.start.0);
            }
        }
        Self(symbols)
    }

    pub fn containing(&self, address: Address) -> Option<NativeSymbol> {
        let symbol = self.0[..self.0.partition_point(|symbol| symbol.start <= address)].last()?;
        (address.0 - symbol.start.0 < symbol.size).then(|| NativeSymbol {
            start: symbol.start,
            size: symbol.size,
            name: demangle(&symbol.name),
        })
    }
}
