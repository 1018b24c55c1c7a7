//! The YuniKorn scheduler.

use podgate_engine::facts::Scheduler;

use super::Asking;

pub struct SchedulerClient;

impl SchedulerClient {
    pub fn new() -> Self {
        Self
    }
}

impl Scheduler for Asking<'_> {}
