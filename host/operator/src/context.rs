//! What the workers share.

use crate::cache::Caches;
use crate::journal::Journal;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::policies::Catalog;
use crate::turns::Turns;
use crate::wakeups::Wakeups;
use anyhow::Result;
use std::sync::Arc;

pub struct Context {
    pub client: kube::Client,
    pub options: Options,
    pub caches: Arc<Caches>,
    pub catalog: Arc<Catalog>,
    pub journal: Arc<Journal>,
    pub metrics: Arc<Metrics>,
    pub wakeups: Arc<Wakeups>,
    pub turns: Turns,
}

impl Context {
    /// Compiles the built-in policies and the overrides, and opens the decision log. It sends no request.
    pub fn new(client: kube::Client, options: Options) -> Result<Self> {
        Ok(Self {
            client,
            caches: Arc::default(),
            catalog: Arc::new(Catalog::new(&options.overrides)?),
            journal: Arc::new(Journal::new(options.decision_log.as_deref())?),
            metrics: Arc::default(),
            wakeups: Arc::default(),
            turns: Turns::new(options.most_rolling),
            options,
        })
    }
}
