//! Whether a file is the one that the compiler read.

use sha2::Digest;

/// The hash of a source file that debug information records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    Md5([u8; 16]),
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

impl Checksum {
    /// A checkout on another system may differ in its line ends, which moves no line.
    pub fn matches(&self, bytes: &[u8]) -> bool {
        let with_line_ends = |end: &[u8]| {
            let lines = bytes.split(|&byte| byte == b'\n');
            lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect::<Vec<_>>().join(end)
        };
        self.is_of(bytes)
            || self.is_of(&with_line_ends(b"\n"))
            || self.is_of(&with_line_ends(b"\r\n"))
    }

    fn is_of(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Md5(sum) => md5::Md5::digest(bytes)[..] == sum[..],
            Self::Sha1(sum) => sha1::Sha1::digest(bytes)[..] == sum[..],
            Self::Sha256(sum) => sha2::Sha256::digest(bytes)[..] == sum[..],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Checksum;

    fn bytes<const N: usize>(hex: &str) -> [u8; N] {
        std::array::from_fn(|at| u8::from_str_radix(&hex[at * 2..][..2], 16).unwrap())
    }

    #[test]
    fn each_algorithm_knows_its_published_example() {
        for sum in [
            Checksum::Md5(bytes("900150983cd24fb0d6963f7d28e17f72")),
            Checksum::Sha1(bytes("a9993e364706816aba3e25717850c26c9cd0d89d")),
            Checksum::Sha256(bytes(
                "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
            )),
        ] {
            assert!(sum.matches(b"abc") && !sum.matches(b"abd"), "{sum:?}");
        }
    }
}
