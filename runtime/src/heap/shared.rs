//! Counts for threads that have no recorder: before start-up, outside all regions, or as they end.

use super::blocks::Block;
use super::{Heap, SITES_IN_LEAF, is_due};
use crate::os;
use partitur_spool::layout::{Node, RecordKind};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// Threads are spread over this many accounts, whose sites are 1 and up.
pub(super) const ACCOUNTS: usize = 64;

#[repr(align(128))]
struct Account {
    heap: &'static Node,
    released: &'static Node,
    /// The change of the level that is not published yet.
    pending: AtomicI64,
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
                pending: AtomicI64::new(0),
            });
        }
        Some(Self(accounts))
    }

    /// Moves here what `early` has counted, and gives the change of the level that it held back.
    pub fn take_over(&self, early: &Self) -> i64 {
        let words = |it: &Account| {
            let Node {
                visits,
                total,
                max,
                entered,
                ..
            } = it.heap;
            [visits, total, max, entered, &it.released.entered]
        };
        let pairs = self.0.iter().flatten().zip(early.0.iter().flatten());
        let pending = pairs.map(|(new, old)| {
            for (new, old) in words(new).into_iter().zip(words(old)) {
                new.fetch_add(old.swap(0, Relaxed), Relaxed);
            }
            old.pending.swap(0, Relaxed)
        });
        pending.sum()
    }
}

fn own_index() -> usize {
    os::thread_id().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - ACCOUNTS.ilog2())
}

impl Heap {
    fn account(&self, index: usize) -> Option<&Account> {
        let accounts = self.books.get().map_or(&self.early, |it| &it.accounts);
        accounts.0.get(index)?.as_ref()
    }

    /// Gives the level afterwards.
    fn change(&self, account: &Account, bytes: i64) -> u64 {
        let pending = account
            .pending
            .fetch_add(bytes, Relaxed)
            .wrapping_add(bytes);
        let level = self.level(pending);
        if is_due(pending, account.heap.visits.load(Relaxed)) {
            self.publish(account.pending.swap(0, Relaxed));
        }
        level
    }

    /// Gives the block's site.
    #[inline(never)]
    pub(super) fn count_shared_allocation(&self, size: u64) -> u32 {
        let index = own_index();
        if let Some(account) = self.account(index) {
            account.heap.visits.fetch_add(1, Relaxed);
            account.heap.total.fetch_add(size, Relaxed);
            let level = self.change(account, size as i64);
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
            self.change(account, -(size as i64));
        }
    }
}
