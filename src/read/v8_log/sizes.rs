//! Holds a line of V8's log to the limits, before it is cut into fields.

use crate::read::fault::Result;
use crate::read::limits;

pub fn check(line: &[u8]) -> Result<()> {
    if line.len() <= limits::NAME.min(limits::DEPTH) {
        return Ok(());
    }
    // Only a stack has that many fields.
    limits::check_depth(memchr::memchr_iter(b',', line).count())?;
    let mut fields = line.split(|&byte| byte == b',');
    let names = match fields.next().unwrap_or_default() {
        b"code-creation" | b"code-deopt" | b"shared-library" | b"v8-version" | b"v8-platform" => {
            usize::MAX
        }
        // The script's text follows its id and URL.
        b"script-source" | b"script" => 2,
        _ => 0,
    };
    fields.take(names).try_for_each(limits::check_name)
}
