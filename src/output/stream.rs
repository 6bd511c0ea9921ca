//! Outputs that cannot be replaced, only written to: standard output, pipes and devices.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Component, Path, Prefix};

fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]
        .iter()
        .any(|name| path.as_os_str() == *name)
}

pub fn is_stream(path: &Path) -> bool {
    // Such a name may lead to a file that the shell is appending to.
    let is_descriptor =
        ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start));
    is_standard_output(path)
        || is_descriptor
        || is_windows_device(path)
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// `NUL`, for one.
fn is_windows_device(path: &Path) -> bool {
    std::path::absolute(path).is_ok_and(|path| match path.components().next() {
        Some(Component::Prefix(prefix)) => matches!(prefix.kind(), Prefix::DeviceNS(_)),
        _ => false,
    })
}

pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    if is_standard_output(path) {
        io::stdout().write_all(content).and_then(|()| io::stdout().flush())
    } else if path == Path::new("/dev/stderr") {
        io::stderr().write_all(content)
    } else {
        File::options().append(true).open(path)?.write_all(content)
    }
}
