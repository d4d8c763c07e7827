//! The recent decisions.

use std::{cmp::Reverse, collections::VecDeque};

use super::decision::{Decision, FetchResult, Record};
use crate::{
    messages::LocalizedText,
    policy::{need::Verdict, request::Rules, route::RouteReason},
};

const MAX_RECORDS_PER_QUEUE: usize = 100;

#[derive(Default)]
pub struct History {
    /// Refusals of private hosts, other refusals, and the rest. Neither an outage nor a crawl evicts the first kind.
    queues: [VecDeque<Record>; 3],
    last_id: u32,
    /// The first public host that has had a network failure since a page last loaded.
    first_failed_target: Option<String>,
    /// The last cause, once a second host has failed too. A single host may be down.
    pub outage_cause: Option<LocalizedText>,
}

impl History {
    /// Returns the stored record, with its id and its count of repeats.
    pub fn add(&mut self, mut record: Record) -> &Record {
        self.track_outage(&record);
        let queue = match record.verdict {
            Verdict::Refuse(refusal) if refusal.is_private() => &mut self.queues[0],
            Verdict::Refuse(_) => &mut self.queues[1],
            _ => &mut self.queues[2],
        };
        self.last_id = self.last_id.wrapping_add(1);
        let index = queue.iter().position(|earlier| record.is_repeat_of(earlier));
        (record.id, record.count) = match index.and_then(|index| queue.remove(index)) {
            Some(earlier) => (earlier.id, earlier.count.saturating_add(1)),
            None => (self.last_id, 1),
        };
        queue.truncate(MAX_RECORDS_PER_QUEUE - 1);
        queue.push_front_mut(record)
    }

    /// Newest first.
    pub fn list_decisions(&self, rules: &Rules) -> Vec<Decision> {
        let mut records: Vec<_> = self.queues.iter().flatten().collect();
        records.sort_by_key(|record| Reverse(record.time));
        records.into_iter().map(|record| record.to_decision(rules)).collect()
    }

    pub fn clear_outage(&mut self) {
        (self.first_failed_target, self.outage_cause) = (None, None);
    }

    fn track_outage(&mut self, record: &Record) {
        let Verdict::Connect(route) = &record.verdict else { return };
        match &record.result {
            _ if matches!(route.reason, RouteReason::Allowed | RouteReason::Approved) => {}
            Some(FetchResult::Failure { cause, is_network_failure: true }) => {
                let target = record.request.authority();
                if *self.first_failed_target.get_or_insert_with(|| target.clone()) != target {
                    self.outage_cause = Some(cause.clone());
                }
            }
            Some(_) => self.clear_outage(),
            None => {}
        }
    }
}
