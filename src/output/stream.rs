//! Outputs that cannot be replaced, only written to: standard output, pipes and devices.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Component, Path, Prefix};

fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]
        .iter()
        .any(|name| path.as_os_str() == *name)
}

/// Such a name may lead to a file that the shell is appending to.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start))
}

pub fn is_stream(path: &Path) -> bool {
    is_standard_output(path)
        || is_descriptor(path)
        || is_windows_device(path)
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// A descriptor that is not open at the start could later be one of the run's own files.
pub fn check(path: &Path) -> io::Result<()> {
    if is_descriptor(path) { path.metadata().map(drop) } else { Ok(()) }
}

/// Whether the stream is a pipe or a terminal, and not a device or a file.
#[cfg(unix)]
pub fn has_reader(path: &Path) -> bool {
    use std::io::IsTerminal;
    use std::os::unix::fs::FileTypeExt;
    let path = if is_standard_output(path) { Path::new("/dev/stdout") } else { path };
    let Ok(kind) = path.metadata().map(|found| found.file_type()) else { return true };
    // Some callers connect standard output by a socket.
    let is_pipe = kind.is_fifo() || (kind.is_socket() && path.starts_with("/dev"));
    is_pipe || File::options().append(true).open(path).is_ok_and(|file| file.is_terminal())
}

#[cfg(not(unix))]
pub fn has_reader(path: &Path) -> bool {
    super::file::behind_output(path).is_none()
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
