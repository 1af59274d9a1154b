//! Stands in for a Service, or for an address that passes to another Pod.

use crate::support::loopback;
use parking_lot::Mutex;
use std::sync::Arc;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

pub struct Relay {
    pub address: String,
    plan: Arc<Mutex<Plan>>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct Plan {
    target: String,
    /// The connection that would pass more bytes than this to its client is closed.
    allowance: Option<usize>,
    /// The next time that these bytes pass to a client, one is changed.
    to_alter: Option<Vec<u8>>,
    accepted: usize,
    /// The connections up to this one stay open, but pass nothing to their clients.
    silenced: usize,
}

impl Relay {
    pub async fn to(target: String) -> Self {
        let listener = TcpListener::bind((loopback(), 0)).await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let plan = Arc::new(Mutex::new(Plan { target, ..Plan::default() }));
        Self { address, plan: plan.clone(), task: tokio::spawn(accept(listener, plan)) }
    }

    /// For new connections.
    pub fn retarget(&self, target: String) {
        self.plan.lock().target = target;
    }

    pub fn cut_after(&self, bytes: usize) {
        self.plan.lock().allowance = Some(bytes);
    }

    pub fn alter(&self, bytes: &[u8]) {
        self.plan.lock().to_alter = Some(bytes.into());
    }

    pub fn has_cut(&self) -> bool {
        self.plan.lock().allowance.is_none()
    }

    pub fn silence_open_connections(&self) {
        let mut plan = self.plan.lock();
        plan.silenced = plan.accepted;
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, plan: Arc<Mutex<Plan>>) {
    let mut connections = JoinSet::new();
    loop {
        connections.spawn(relay(listener.accept().await.unwrap().0, plan.clone()));
    }
}

async fn relay(mut client: TcpStream, plan: Arc<Mutex<Plan>>) -> std::io::Result<()> {
    let (number, target) = {
        let mut plan = plan.lock();
        plan.accepted += 1;
        (plan.accepted, plan.target.clone())
    };
    let mut server = TcpStream::connect(target).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut from_client, mut to_client) = client.split();
    let (mut from_server, mut to_server) = server.split();
    let answer = async {
        let mut buffer = vec![0; 32 << 10];
        loop {
            let length = from_server.read(&mut buffer).await?;
            if number <= plan.lock().silenced {
                std::future::pending::<()>().await;
            }
            if length == 0 || !plan.lock().allows(length) {
                return Ok(());
            }
            plan.lock().alter(&mut buffer[..length]);
            to_client.write_all(&buffer[..length]).await?;
        }
    };
    tokio::select! {
        asked = tokio::io::copy(&mut from_client, &mut to_server) => asked.map(drop),
        answered = answer => answered,
    }
}

impl Plan {
    fn alter(&mut self, bytes: &mut [u8]) {
        let Some(sought) = &self.to_alter else { return };
        if let Some(place) = bytes.windows(sought.len()).position(|window| window == sought) {
            bytes[place] ^= 1;
            self.to_alter = None;
        }
    }

    fn allows(&mut self, bytes: usize) -> bool {
        let Some(allowance) = self.allowance else { return true };
        self.allowance = allowance.checked_sub(bytes);
        self.allowance.is_some()
    }
}
