//! Names for the kernel's addresses, if the kernel that is running is the one that was profiled.

use linux_perf_data::Endianness;

use super::bytes::Bytes;
use crate::binary::RuntimeAddress;
use crate::text::hex;

/// perf's name for the kernel. Its mapping adds the symbol from which addresses count.
pub const KERNEL: &str = "[kernel.kallsyms]";

pub struct KernelSymbols {
    /// Sorted. Symbols that are not code have no name, and end the function before them.
    symbols: Vec<(u64, Option<Box<str>>)>,
    /// The kernel is placed anew at each boot.
    shift: u64,
}

impl KernelSymbols {
    /// `anchor` is a symbol, with the address that it had in the recording.
    pub fn of_running_kernel(build_id: &str, anchor: (&str, u64)) -> Option<Self> {
        let running = build_id_in(&std::fs::read("/sys/kernel/notes").ok()?)?;
        if !crate::profile::is_same_build_id(&running, build_id) {
            return None;
        }
        Self::parse(&std::fs::read_to_string("/proc/kallsyms").ok()?, anchor)
    }

    fn parse(kallsyms: &str, (anchor, recorded): (&str, u64)) -> Option<Self> {
        let rows = kallsyms.lines().filter_map(|line| {
            let mut words = line.split_ascii_whitespace();
            let address = u64::from_str_radix(words.next()?, 16).ok()?;
            Some((address, words.next()?, words.next()?))
        });
        // Without the privilege to see them, all addresses are zero.
        let rows: Vec<_> = rows.filter(|&(address, ..)| address != 0).collect();
        let shift = rows.iter().find(|row| row.2 == anchor)?.0.wrapping_sub(recorded);
        let named = |(address, kind, name): (u64, &str, &str)| {
            (address, matches!(kind, "t" | "T" | "w" | "W").then(|| name.into()))
        };
        let mut symbols: Vec<_> = rows.into_iter().map(named).collect();
        symbols.sort_by_key(|(address, name): &(u64, Option<_>)| (*address, name.is_some()));
        Some(Self { symbols, shift })
    }

    /// Modules move on their own, so theirs are known only if nothing has moved.
    pub fn name(&self, address: RuntimeAddress, is_in_module: bool) -> Option<&str> {
        let address = address.0.wrapping_add(self.shift);
        let after = self.symbols.partition_point(|&(start, _)| start <= address);
        let is_known = after < self.symbols.len() && (self.shift == 0 || !is_in_module);
        self.symbols[..after].last().filter(|_| is_known)?.1.as_deref()
    }
}

fn build_id_in(notes: &[u8]) -> Option<String> {
    const BUILD_ID: u32 = 3;
    let mut notes = Bytes { rest: notes, endian: Endianness::NATIVE };
    loop {
        let (owner_size, size, kind) = (notes.u32()?, notes.u32()?, notes.u32()?);
        let owner = notes.take(u64::from(owner_size).next_multiple_of(4))?;
        let content = notes.take(u64::from(size).next_multiple_of(4))?;
        if kind == BUILD_ID && owner.rest == b"GNU\0" {
            return Some(hex(&content.rest[..size as usize]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_kernel_to_where_this_boot_put_it() {
        let kallsyms = "9000 T _text\n9100 t read\n9200 D table\n9300 t probe\t[usb]\n9400 d end\n";
        let symbols = KernelSymbols::parse(kallsyms, ("_text", 0x1000)).unwrap();
        assert_eq!(symbols.name(RuntimeAddress(0x1110), false), Some("read"));
        assert_eq!(symbols.name(RuntimeAddress(0x1210), false), None);
        assert_eq!(symbols.name(RuntimeAddress(0x1310), true), None);
        assert!(KernelSymbols::parse("0000 T _text\n", ("_text", 0x1000)).is_none());
    }
}
