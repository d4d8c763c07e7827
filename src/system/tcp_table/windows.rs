//! Through `GetExtendedTcpTable`, which needs no privilege.

use std::net::IpAddr;

use windows_sys::Win32::{
    Foundation::{ERROR_INSUFFICIENT_BUFFER, NO_ERROR},
    NetworkManagement::IpHelper::{
        GetExtendedTcpTable, MIB_TCP_STATE_CLOSE_WAIT, MIB_TCP_STATE_ESTAB, TCP_TABLE_OWNER_PID_CONNECTIONS,
    },
    Networking::WinSock::{AF_INET, AF_INET6},
};

use super::{TcpTable, create_row};

pub fn read_rows() -> Option<TcpTable> {
    let is_open = |state: u32| [MIB_TCP_STATE_ESTAB, MIB_TCP_STATE_CLOSE_WAIT].contains(&(state as i32));
    // Addresses and ports are in network order.
    let port = |word: u32| u16::from_be(word as u16);
    let v4 = |word: u32| IpAddr::from(word.to_ne_bytes());
    let v6 = |words: &[u32]| IpAddr::from(std::array::from_fn::<u8, 16, _>(|at| words[at / 4].to_ne_bytes()[at % 4]));
    let mut table = TcpTable::new();
    // MIB_TCPROW_OWNER_PID: state, local address and port, remote address and port, process.
    for row in read_table::<6>(AF_INET)?.iter().filter(|row| is_open(row[0])) {
        table.insert(create_row((v4(row[1]), port(row[2])), (v4(row[3]), port(row[4]))));
    }
    // MIB_TCP6ROW_OWNER_PID: address, scope and port of each end, state, process.
    for row in read_table::<14>(AF_INET6)?.iter().filter(|row| is_open(row[12])) {
        table.insert(create_row((v6(&row[..4]), port(row[5])), (v6(&row[6..10]), port(row[11]))));
    }
    Some(table)
}

/// The table is a count, and then rows of `WORDS` words.
fn read_table<const WORDS: usize>(family: u16) -> Option<Vec<[u32; WORDS]>> {
    let mut words = vec![0_u32; 16_384];
    loop {
        let mut size = u32::try_from(size_of_val(words.as_slice())).ok()?;
        // SAFETY: the call writes at most `size` bytes, which `words` holds and is aligned for.
        let status = unsafe {
            GetExtendedTcpTable(
                words.as_mut_ptr().cast(),
                &mut size,
                0,
                family.into(),
                TCP_TABLE_OWNER_PID_CONNECTIONS,
                0,
            )
        };
        match status {
            NO_ERROR => return Some(words[1..].as_chunks().0.get(..words[0] as usize)?.to_vec()),
            ERROR_INSUFFICIENT_BUFFER => words.resize(words.len() * 4, 0),
            _ => return None,
        }
    }
}
