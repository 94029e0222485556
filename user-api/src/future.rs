//! Futures as regions.

use crate::parameter::Setting;
use crate::region::{Description, Region, Target};
use crate::runtime;
use pin_project_lite::pin_project;
use std::pin::Pin;
use std::task::{Context, Poll};

/// Measures any future.
pub trait FutureExt: Future + Sized {
    /// Makes this future one visit of the region `name`.
    ///
    /// The region is open only while the future is polled, on whichever thread does that, so time
    /// spent waiting is not in it. The first poll counts the visit.
    ///
    /// ```no_run
    /// use partitur::FutureExt;
    ///
    /// # async fn fetch() {}
    /// # async fn run() {
    /// fetch().in_region("fetch").await;
    /// # }
    /// ```
    #[inline]
    #[track_caller]
    fn in_region(self, name: impl AsRef<str>) -> InRegion<Self> {
        let target = match runtime::is_off() {
            true => Target::NONE,
            false => Description::of_caller().named(name.as_ref()),
        };
        Plan::new(target, []).wrap(self)
    }
}

impl<F: Future> FutureExt for F {}

/// The region of a future, with the parameters that each poll must repeat to reach its call path.
#[derive(Debug)]
pub struct Plan<const PARAMETERS: usize> {
    target: Target,
    settings: [Setting; PARAMETERS],
    #[cfg(feature = "record")]
    is_counted: bool,
}

impl<const PARAMETERS: usize> Plan<PARAMETERS> {
    /// For a future that is not measured.
    pub const NONE: Self = Self::new(Target::NONE, [Setting::NONE; PARAMETERS]);

    /// For a visit that has not begun.
    #[inline(always)]
    pub const fn new(target: Target, settings: [Setting; PARAMETERS]) -> Self {
        Self {
            target,
            settings,
            #[cfg(feature = "record")]
            is_counted: false,
        }
    }

    /// Measures `future`.
    #[inline(always)]
    pub fn wrap<F>(self, future: F) -> InRegion<F, Self> {
        InRegion { future, plan: self }
    }

    /// Begins the visit, or continues it.
    #[inline(always)]
    pub fn open(&mut self) -> Region {
        #[cfg(feature = "record")]
        let is_counted = std::mem::replace(&mut self.is_counted, true);
        #[cfg(not(feature = "record"))]
        let is_counted = false;
        let region = match is_counted {
            true => self.target.resume(),
            false => self.target.enter(),
        };
        self.settings.into_iter().for_each(Setting::apply);
        region
    }
}

pin_project! {
    /// A future that is measured while it is polled, from [`FutureExt::in_region`]. It is `Send`
    /// if `F` is.
    #[must_use = "futures do nothing unless they are polled"]
    #[derive(Debug)]
    pub struct InRegion<F, P = Plan<0>> {
        #[pin]
        future: F,
        plan: P,
    }
}

impl<F: Future, const PARAMETERS: usize> Future for InRegion<F, Plan<PARAMETERS>> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<F::Output> {
        let this = self.project();
        let _poll = this.plan.open();
        this.future.poll(context)
    }
}
