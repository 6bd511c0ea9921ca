//! Unpacks what servers send compressed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::Kind;
use crate::guard::contain::contain;
use crate::guard::inflation;

/// Whether `packed` was compressed, in which case `plain` now has its content.
pub fn decompress(packed: &mut File, plain: &mut File, largest: u64) -> Result<bool, String> {
    contain(|| {
        let mut magic = Vec::new();
        packed.rewind()?;
        Read::take(&mut *packed, 4).read_to_end(&mut magic)?;
        packed.rewind()?;
        let allowed = inflation::inflated_size(packed.metadata()?.len());
        let mut copy =
            |reader: &mut dyn Read| io::copy(&mut reader.take(largest.min(allowed) + 1), plain);
        let size = match magic[..] {
            [0x1f, 0x8b, ..] => copy(&mut MultiGzDecoder::new(packed))?,
            [0x28, 0xb5, 0x2f, 0xfd] => copy(&mut zstd::Decoder::new(packed)?)?,
            [b'M', b'S', b'C', b'F'] => {
                let mut cabinet = cab::Cabinet::new(BufReader::new(packed))?;
                let first =
                    cabinet.folder_entries().flat_map(|folder| folder.file_entries()).next();
                let name = first.ok_or("the cabinet is empty")?.name().to_owned();
                copy(&mut cabinet.read_file(&name)?)?
            }
            _ => return Ok(false),
        };
        if size > largest {
            return Err(format!("it passes the limit of {} MiB", largest >> 20).into());
        }
        if size > allowed {
            return Err(format!("it {}", inflation::passes_limit()).into());
        }
        Ok(true)
    })
}

/// The content of one regular file in a `.tar.gz`. Without a name, the whole archive is checked.
pub fn archive_member(archive: &Path, name: Option<&str>) -> io::Result<Option<Vec<u8>>> {
    let allowed = inflation::inflated_size(archive.metadata()?.len());
    let unpacked =
        MultiGzDecoder::new(File::open(archive)?).take(allowed.min(Kind::Archive.largest() * 4));
    for entry in tar::Archive::new(unpacked).entries()? {
        let mut entry = entry?;
        let is_wanted = name.is_some_and(|name| *entry.path_bytes() == *name.as_bytes());
        if is_wanted
            && entry.header().entry_type().is_file()
            && entry.size() <= Kind::Source.largest()
        {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            return Ok(Some(bytes));
        }
    }
    Ok(None)
}
