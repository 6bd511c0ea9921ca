//! Tells the native methods in which a thread waits from those in which it works.
//!
//! The JDK's `jdk.NativeMethodSample` calls both runnable, so only the method's name can tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::profile::{CategoryRole, Frame, Profile, StackId};

/// Methods that block, in the JDK and in libraries such as Netty.
const BLOCKING: &str = r"(?i)\.(\w*(wait|poll|sleep|kevent)\w*|(socket)?(accept|connect|select|park)\d*|getQueuedCompletionStatus\w*|ioUringEnter\d*)$";
/// The packages of sockets, pipes and files, and what waits for a peer or a disk in them.
const TRANSFER: &str = r"^(java\.(io|net)|sun\.nio\.(ch|fs)|jdk\.internal\.net|io\.netty\.channel)\..*\.((socket)?[Rr]ead(v|Bytes|Address)?\d*|re(cv|ceive)\w*|peek\w*|lookup\w*|getHostByAddr|force\d*|sync\d*|lock\d*)$";
/// Only files are read at a position or a byte at a time, and then the calls themselves are the cost.
const FILE_ACCESS: &str = r"^java\.io\.(RandomAccessFile\.|FileInputStream\.read0$)";

/// The same stack in the category `Idle`, if the thread waits in its innermost method.
pub fn as_idle(stack: StackId, profile: &mut Profile) -> Option<StackId> {
    let frame = profile.frames[profile.stacks.key(stack)];
    waits(profile.function_name(frame.function)).then(|| {
        let category = Some(profile.add_category("Idle", CategoryRole::Idle));
        let frame = profile.add_frame(Frame { category, ..frame });
        profile.stacks.child(profile.stacks.parent(stack), frame)
    })
}

/// `method` is a class and a name, such as `sun.nio.ch.EPoll.wait`.
fn waits(method: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [BLOCKING, TRANSFER, FILE_ACCESS].map(|it| Regex::new(it).expect("the patterns are valid"))
    });
    let [blocks, transfers, accesses_file] = PATTERNS.each_ref().map(|it| it.is_match(method));
    blocks || (transfers && !accesses_file)
}

#[cfg(test)]
mod tests {
    #[test]
    fn sockets_and_pipes_wait_while_codecs_and_files_work() {
        for (method, waits) in [
            ("sun.nio.ch.EPoll.wait", true),
            ("sun.nio.ch.Net.accept", true),
            ("sun.nio.ch.SocketDispatcher.read0", true),
            ("java.net.SocketInputStream.socketRead0", true),
            ("java.net.PlainSocketImpl.socketAccept", true),
            ("java.io.FileInputStream.readBytes", true),
            ("java.lang.ProcessHandleImpl.waitForProcessExit0", true),
            ("io.netty.channel.epoll.Native.epollWait0", true),
            ("java.util.zip.Deflater.deflateBytesBytes", false),
            ("java.io.FileInputStream.read0", false),
            ("java.io.FileOutputStream.writeBytes", false),
            ("com.sun.imageio.plugins.jpeg.JPEGImageReader.readImage", false),
            ("com.acme.Waiter.compute", false),
        ] {
            assert_eq!(super::waits(method), waits, "{method}");
        }
    }
}
