//! Accepting TLS connections, and draining them at the end.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use rustls::ServerConfig;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::limits::{HANDSHAKE_TIME, IDLE_TIME, MAX_CONNECTIONS, MAX_TIMEOUT};
use super::{Webhook, routes};

/// A listener that can take [`MAX_CONNECTIONS`], even if they all come at once.
pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    // Container runtimes and systemd start a process with room for 1,024 files, and let it ask for more.
    if let Err(error) = rlimit::increase_nofile_limit(2 * u64::from(MAX_CONNECTIONS)) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(MAX_CONNECTIONS)
}

/// Serves until `stop` completes, then finishes the requests under way.
pub async fn serve(
    listener: TcpListener,
    mut tls: ServerConfig,
    webhook: Arc<Webhook>,
    stop: impl Future<Output = ()>,
) {
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    let open = GracefulShutdown::new();
    let mut stop = std::pin::pin!(stop);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        match accepted {
            Ok(_) if open.count() >= MAX_CONNECTIONS as usize => {
                tracing::debug!("too many connections")
            }
            Ok((stream, _)) => {
                tokio::spawn(converse(
                    stream,
                    acceptor.clone(),
                    Arc::clone(&webhook),
                    open.watcher(),
                ));
            }
            Err(error) => {
                // Most likely out of file descriptors, which only time can mend.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    if timeout(MAX_TIMEOUT, open.shutdown()).await.is_err() {
        tracing::warn!("stopping with connections still open");
    }
}

async fn converse(
    stream: TcpStream,
    acceptor: TlsAcceptor,
    webhook: Arc<Webhook>,
    watcher: Watcher,
) {
    // Without it a reply can only be late, not wrong.
    let _ = stream.set_nodelay(true);
    // rustls reads 4 KiB at a time, which would be a system call each.
    let stream = BufReader::with_capacity(32 << 10, stream);
    let stream = match timeout(HANDSHAKE_TIME, acceptor.accept(stream)).await {
        Ok(Ok(stream)) => stream,
        Ok(Err(error)) => return tracing::debug!(%error, "TLS handshake failed"),
        Err(_) => return tracing::debug!("TLS handshake timed out"),
    };
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(IDLE_TIME).max_buf_size(64 << 10);
    builder.http2().timer(TokioTimer::new()).keep_alive_interval(IDLE_TIME);
    let is_h2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
    let builder = if is_h2 { builder.http2_only() } else { builder.http1_only() };
    let service = service_fn(move |request| {
        let webhook = Arc::clone(&webhook);
        async move { Ok::<_, Infallible>(routes::respond(&webhook, request).await) }
    });
    if let Err(error) = watcher.watch(builder.serve_connection(TokioIo::new(stream), service)).await
    {
        tracing::debug!(%error, "connection ended");
    }
}
