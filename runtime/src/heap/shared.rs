//! Counts for threads that have no recorder: before start-up, outside all regions, or as they end.

use super::blocks::Block;
use super::{Heap, Lag, SITES_IN_LEAF};
use crate::os;
use partitur_spool::layout::{Node, RecordKind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Threads are spread over this many accounts, whose sites are 1 and up.
pub(super) const ACCOUNTS: usize = 64;

#[repr(align(128))]
struct Account {
    heap: &'static Node,
    released: &'static Node,
    lag: Lag,
}

pub(super) struct Accounts([Option<Account>; ACCOUNTS]);

impl Accounts {
    /// `node` makes a record with the given key.
    pub fn new(mut node: impl FnMut(u64) -> Option<&'static Node>) -> Option<Self> {
        let mut accounts = [const { None }; ACCOUNTS];
        for (site, account) in (1..).zip(&mut accounts) {
            let heap = node(RecordKind::Heap.key(0))?;
            heap.min.store(site.into(), Relaxed);
            *account = Some(Account {
                heap,
                released: node(RecordKind::Released.key(site))?,
                lag: Lag::default(),
            });
        }
        Some(Self(accounts))
    }
}

impl Account {
    fn words(&self) -> [&AtomicU64; 5] {
        let Node {
            visits,
            total,
            max,
            entered,
            ..
        } = self.heap;
        [visits, total, max, entered, &self.released.entered]
    }
}

fn own_index() -> usize {
    os::thread_id().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - ACCOUNTS.ilog2())
}

impl Heap {
    /// Moves what was counted before the measurement started to the accounts in the spool.
    pub(super) fn carry_over(&self, accounts: &Accounts) {
        for (new, old) in accounts
            .0
            .iter()
            .flatten()
            .zip(self.early.0.iter().flatten())
        {
            for (new, old) in new.words().into_iter().zip(old.words()) {
                new.fetch_add(old.swap(0, Relaxed), Relaxed);
            }
            self.level.0.fetch_add(old.lag.take(), Relaxed);
        }
        // The curve's first point.
        self.publish(&Lag::default());
    }

    fn account(&self, index: usize) -> Option<&Account> {
        let accounts = self.books.get().map_or(&self.early, |it| &it.accounts);
        accounts.0.get(index)?.as_ref()
    }

    /// Gives the block's site.
    #[inline(never)]
    pub(super) fn count_shared_allocation(&self, size: u64) -> u32 {
        let index = own_index();
        if let Some(account) = self.account(index) {
            account.heap.visits.fetch_add(1, Relaxed);
            account.heap.total.fetch_add(size, Relaxed);
            let level = self.change_level(&account.lag, size as i64, true);
            if level > account.heap.max.load(Relaxed) {
                account.heap.max.fetch_max(level, Relaxed);
            }
        }
        index as u32 + 1
    }

    #[inline(never)]
    pub(super) fn count_shared_release(&self, Block { site, size }: Block) {
        let site = site as usize;
        let of_thread = || self.sites.leaf(site / SITES_IN_LEAF)?[site % SITES_IN_LEAF].get();
        let released = self.account(site - 1).map(|account| account.released);
        if let Some((account, released)) =
            self.account(own_index()).zip(released.or_else(of_thread))
        {
            account.heap.entered.fetch_add(size, Relaxed);
            released.entered.fetch_add(size, Relaxed);
            self.change_level(&account.lag, -(size as i64), true);
        }
    }
}
