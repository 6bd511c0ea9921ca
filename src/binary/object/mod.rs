//! ELF, Mach-O and PE files: their ids, symbols and machine code.

pub mod code;
pub mod demangle;
pub mod elf;
pub mod identity;
pub mod image;
pub mod macho;
pub mod part;
pub mod pe;
pub mod plt;
pub mod symbols;
