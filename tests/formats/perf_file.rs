//! Builds a perf.data of one event, `cpu-clock`, with call chains. Each record is a millisecond
//! later than the one before it.

pub const USER: u64 = -512i64 as u64;
pub const KERNEL: u64 = -128i64 as u64;

#[derive(Default)]
pub struct PerfFile {
    pub records: Vec<Vec<u8>>,
}

pub fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn record(kind: u32, misc: u16, body: &[u8]) -> Vec<u8> {
    let size = u16::try_from(body.len() + 8).unwrap();
    [&kind.to_le_bytes()[..], &misc.to_le_bytes(), &size.to_le_bytes(), body].concat()
}

fn pair(first: u64, second: u64) -> u64 {
    first | second << 32
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes
}

fn attributes() -> Vec<u8> {
    let (software, size, ip_tid_time_chain_period, sample_id_all) = (1, 64, 0x127, 1 << 18);
    words(&[pair(software, size), 0, 1000, ip_tid_time_chain_period, 0, sample_id_all, 0, 0])
}

impl PerfFile {
    fn now(&self) -> u64 {
        (self.records.len() as u64 + 1) * 1_000_000
    }

    fn add(mut self, kind: u32, misc: u16, pid: u64, body: &[Vec<u8>]) -> Self {
        let body = [body.concat(), words(&[pair(pid, pid), self.now()])].concat();
        self.records.push(record(kind, misc, &body));
        self
    }

    pub fn map(self, pid: u64, start: u64, file_offset: u64, path: &str) -> Self {
        self.add(1, 2, pid, &[words(&[pair(pid, pid), start, 0x1000, file_offset]), padded(path)])
    }

    pub fn fork(self, parent: u64, child: u64) -> Self {
        self.add(7, 2, child, &[words(&[pair(child, parent), pair(child, parent), 0])])
    }

    pub fn exec(self, pid: u64, name: &str) -> Self {
        self.add(3, 1 << 13, pid, &[words(&[pair(pid, pid)]), padded(name)])
    }

    pub fn lose(self, count: u64) -> Self {
        self.add(2, 0, 1, &[words(&[0, count])])
    }

    /// `chain` has the leaf first.
    pub fn sample(mut self, pid: u64, period: u64, chain: &[u64]) -> Self {
        let fields = words(&[chain[0], pair(pid, pid), self.now(), period, chain.len() as u64]);
        self.records.push(record(9, 2, &[fields, words(chain)].concat()));
        self
    }

    pub fn pipe(&self) -> Vec<u8> {
        [b"PERFILE2".to_vec(), words(&[16]), record(64, 0, &attributes()), self.records.concat()]
            .concat()
    }

    /// The file form as a killed perf leaves it: the size of the data is still zero.
    pub fn killed(&self) -> Vec<u8> {
        let header = words(&[104, 80, 104, 80, 184, 0, 0, 0, 0, 0, 0, 0]);
        [b"PERFILE2".to_vec(), header, attributes(), words(&[0, 0]), self.records.concat()].concat()
    }
}
