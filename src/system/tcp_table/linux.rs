//! Through sock_diag, which is many times faster than `/proc/net/tcp`.

use libc::NETLINK_SOCK_DIAG;
use netlink_packet_core::{NLM_F_DUMP, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_sock_diag::{
    SockDiagMessage,
    constants::{AF_INET, AF_INET6, IPPROTO_TCP},
    inet::{ExtensionFlags, InetRequest, SocketId, StateFlags},
};
use netlink_sys::Socket;

use super::{TcpTable, create_row};

pub fn read_rows() -> Option<TcpTable> {
    let (socket, mut table) = (Socket::new(NETLINK_SOCK_DIAG).ok()?, TcpTable::new());
    for (family, socket_id) in [(AF_INET, SocketId::new_v4()), (AF_INET6, SocketId::new_v6())] {
        let states = StateFlags::ESTABLISHED | StateFlags::CLOSE_WAIT;
        let request =
            InetRequest { family, protocol: IPPROTO_TCP, extensions: ExtensionFlags::empty(), states, socket_id };
        let mut message = NetlinkMessage::from(SockDiagMessage::InetRequest(request));
        message.header.flags = NLM_F_REQUEST | NLM_F_DUMP;
        message.finalize();
        let mut bytes = vec![0; message.buffer_len()];
        message.serialize(&mut bytes);
        socket.send(&bytes, 0).ok()?;
        receive_rows(&socket, &mut table)?;
    }
    Some(table)
}

fn receive_rows(socket: &Socket, table: &mut TcpTable) -> Option<()> {
    loop {
        let (datagram, _) = socket.recv_from_full().ok()?;
        let mut rest = datagram.as_slice();
        while !rest.is_empty() {
            let message = NetlinkMessage::<SockDiagMessage>::deserialize(rest).ok()?;
            match message.payload {
                NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(found)) => {
                    let id = found.header.socket_id;
                    table.insert(create_row(
                        (id.source_address, id.source_port),
                        (id.destination_address, id.destination_port),
                    ));
                }
                NetlinkPayload::Done(_) => return Some(()),
                _ => return None,
            }
            rest = rest.get(message.header.length as usize..)?;
        }
    }
}
