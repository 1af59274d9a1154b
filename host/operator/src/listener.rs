//! Listening on both IP families.

use socket2::{Domain, Socket, Type};
use std::io::Result;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use tokio::net::TcpListener;

const BACKLOG: i32 = 128;

/// `[::]` is every address of both families, or of IPv4 alone on a node whose kernel has no IPv6.
pub async fn bind(address: SocketAddr) -> Result<TcpListener> {
    bind_with(address, || Socket::new(Domain::IPV6, Type::STREAM, None)).await
}

async fn bind_with(address: SocketAddr, ipv6_socket: impl FnOnce() -> Result<Socket>) -> Result<TcpListener> {
    if address.ip() != Ipv6Addr::UNSPECIFIED {
        return TcpListener::bind(address).await;
    }
    let Ok(socket) = ipv6_socket() else { return TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await };
    socket.set_only_v6(false)?;
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::ErrorKind;
    use tokio::net::TcpStream;

    fn anywhere() -> SocketAddr {
        (Ipv6Addr::UNSPECIFIED, 0).into()
    }

    #[tokio::test]
    async fn every_address_includes_those_of_ipv4() {
        let listener = bind(anywhere()).await.unwrap();
        let address = listener.local_addr().unwrap();
        TcpStream::connect((Ipv4Addr::LOCALHOST, address.port())).await.unwrap();
        assert_eq!(bind(address).await.unwrap_err().kind(), ErrorKind::AddrInUse);
    }

    #[tokio::test]
    async fn a_kernel_without_ipv6_gets_ipv4() {
        let listener = bind_with(anywhere(), || Err(ErrorKind::Unsupported.into())).await.unwrap();
        assert_eq!(listener.local_addr().unwrap().ip(), Ipv4Addr::UNSPECIFIED);
    }
}
