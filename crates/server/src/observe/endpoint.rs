//! The plain HTTP port: metrics, and probes for a kubelet, which has no client certificate.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::webhook::{Webhook, routes};

const MAX_CONNECTIONS: usize = 256;
/// Each connection carries one request, within this time.
const CONNECTION_TIME: Duration = Duration::from_secs(10);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn serve_metrics(listener: TcpListener, webhook: Arc<Webhook>) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = Arc::clone(&room).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let webhook = Arc::clone(&webhook);
        tokio::spawn(async move {
            let _ = timeout(CONNECTION_TIME, answer(stream, &webhook)).await;
            drop(place);
        });
    }
}

async fn answer(stream: TcpStream, webhook: &Webhook) -> hyper::Result<()> {
    let service = service_fn(|request: Request<_>| {
        std::future::ready(Ok::<_, Infallible>(match request.uri().path() {
            "/metrics" => {
                routes::reply(StatusCode::OK, OPEN_METRICS, webhook.observer.metrics.text().into())
            }
            path => routes::probe(webhook, path),
        }))
    });
    let mut http = http1::Builder::new();
    http.keep_alive(false).max_buf_size(16 << 10);
    http.serve_connection(TokioIo::new(stream), service).await
}
