//! Windows executables and DLLs.

use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, Import, PeFile};
use object::{Architecture, LittleEndian, Object, ObjectSymbol};

use super::code::Mode;
use super::identity::{Identity, Scheme, breakpad_id};
use super::symbols::Tables;
use super::symbols::{Pointee, RawSymbol, TextSections};
use crate::guard::contain::Failure;
use crate::profile::Address;
use crate::text::decode_name;

pub fn identity(data: &[u8]) -> Result<Identity, Failure> {
    fn code_id(headers: &impl ImageNtHeaders) -> String {
        let time = headers.file_header().time_date_stamp.get(LittleEndian);
        format!("{time:08X}{:x}", headers.optional_header().size_of_image())
    }
    let file = object::File::parse(data)?;
    let code_id = match &file {
        object::File::Pe32(file) => code_id(file.nt_headers()),
        object::File::Pe64(file) => code_id(file.nt_headers()),
        _ => return Err("it is no PE file".into()),
    };
    let pdb = file.pdb_info().ok().flatten();
    Ok(Identity {
        breakpad_id: pdb.map(|pdb| breakpad_id(&pdb.guid(), true, pdb.age())),
        code_id: Some(code_id),
        scheme: Scheme::Both,
    })
}

pub fn read<Pe: ImageNtHeaders>(file: &PeFile<Pe>, tables: &mut Tables) -> Result<(), Failure> {
    let (base, architecture) = (file.relative_address_base(), file.architecture());
    if architecture == Architecture::Arm {
        tables.modes.push((Address(0), Mode::Thumb));
    }
    let (text, thumb_bit) =
        (TextSections::of(file, base), u64::from(architecture == Architecture::Arm));
    let function = |address: u64, name: &[u8], is_global| {
        text.function(address & !thumb_bit, decode_name(name).into(), is_global)
    };
    // MinGW leaves a COFF symbol table, in which sections have symbols too.
    tables.symbols.extend(file.symbols().filter_map(|symbol| {
        let name = symbol.name_bytes().ok().filter(|name| !name.starts_with(b"."))?;
        let bare = name.strip_prefix(b"_").filter(|_| architecture == Architecture::I386);
        symbol.section_index()?;
        function(symbol.address(), bare.unwrap_or(name), symbol.is_global())
    }));
    tables.symbols.extend(unwind_extents(file).unwrap_or_default());
    if let Some(exports) = file.export_table()? {
        for (pointer, index) in exports.name_iter() {
            let address = base.wrapping_add(exports.address_by_index(index)?.into());
            tables.symbols.extend(function(address, exports.name_from_pointer(pointer)?, true));
        }
    }
    read_imports(file, tables)
}

/// `.pdata` has a record for each function that uses the stack.
fn unwind_extents<Pe: ImageNtHeaders>(file: &PeFile<Pe>) -> Option<Vec<RawSymbol>> {
    let (data, sections) = (file.data(), file.section_table());
    let directory = file.data_directory(object::pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION)?;
    let (words, _) = directory.data(data, &sections).ok()?.as_chunks();
    let words: Vec<u32> = words.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let extent = |start: u32, size: u32| RawSymbol::unnamed(Address(start.into()), size.into());
    match file.architecture() {
        Architecture::X86_64 => {
            let records = words.as_chunks().0.iter();
            records.map(|&[start, end, _]| Some(extent(start, end.checked_sub(start)?))).collect()
        }
        Architecture::Aarch64 => (words.as_chunks().0.iter())
            .map(|&[start, unwind]| {
                // The length is packed into the record, or opens the data that it points to.
                let instructions = match unwind & 3 {
                    0 => {
                        u32::from_le_bytes(*sections.pe_data_at(data, unwind)?.first_chunk()?)
                            & 0x3ffff
                    }
                    _ => (unwind >> 2) & 0x7ff,
                };
                Some(extent(start, instructions * 4))
            })
            .collect(),
        _ => None,
    }
}

fn read_imports<Pe: ImageNtHeaders>(file: &PeFile<Pe>, tables: &mut Tables) -> Result<(), Failure> {
    let Some(imports) = file.import_table()? else { return Ok(()) };
    let mut libraries = imports.descriptors()?;
    while let Some(library) = libraries.next()? {
        let first = library.first_thunk.get(LittleEndian);
        let names = library.original_first_thunk.get(LittleEndian);
        let mut thunks = imports.thunks(if names == 0 { first } else { names })?;
        let mut slot = u64::from(first);
        while let Some(thunk) = thunks.next::<Pe>()? {
            if let Import::Name(_, name) = imports.import::<Pe>(thunk)? {
                let named = Pointee::Named(decode_name(name).into_owned());
                if tables.slots.insert(Address(slot), named).is_some() {
                    break;
                }
            }
            slot += size_of::<Pe::ImageThunkData>() as u64;
        }
    }
    Ok(())
}
