//! Many requests at once, for listing clusters. Each must be safe to repeat.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, sleep_until};

use super::{Request, Response, Service, Transport, Trust, block_on};
use crate::{Context, Error, ErrorKind, Result};

const REQUESTS_AT_ONCE: usize = 32;
/// Of one list. Lists nest, as regions do in accounts.
const ITEMS_AT_ONCE: usize = 16;
const LASTING_FAULT: Duration = Duration::from_secs(5);
/// For a host that had no pace until it said that it is busy.
const FIRST_PACE: Duration = Duration::from_millis(5);
const SLOWEST_PACE: Duration = Duration::from_millis(500);

/// Sends requests side by side, over connections that it keeps open.
pub struct Pool<'a> {
    pub cx: &'a Context<'a>,
    slots: Semaphore,
    transports: RefCell<Vec<(&'static str, Trust, Transport)>>,
    hosts: RefCell<HashMap<(&'static str, String), Rc<HostState>>>,
}

/// A service in one place, which is throttled or down as a whole.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub service: &'a Service,
    /// Such as a region.
    pub place: &'a str,
    /// The least time between two requests. It grows while the service says that it is busy.
    pub pace: Duration,
    /// For one call, within the usual limits of time.
    pub attempts: u32,
}

impl<'a> Host<'a> {
    pub fn of(service: &'a Service) -> Self {
        Self {
            service,
            place: "",
            pace: Duration::ZERO,
            attempts: u32::MAX,
        }
    }
}

struct HostState {
    pace: Cell<Duration>,
    next_start: Cell<Instant>,
    answers: Cell<usize>,
    /// Without this, each of a hundred accounts would wait out the same unreachable region.
    outage: RefCell<Option<Error>>,
}

impl Context<'_> {
    /// Runs `work`, which must make its requests through the pool and not through this context.
    pub fn with_pool<T>(&self, work: impl AsyncFnOnce(&Pool) -> Result<T>) -> Result<T> {
        block_on(work(&Pool {
            cx: self,
            slots: Semaphore::new(REQUESTS_AT_ONCE),
            transports: RefCell::default(),
            hosts: RefCell::default(),
        }))
    }
}

impl Pool<'_> {
    /// Works on several items at a time. The results are in the items' order.
    pub async fn each<I, T>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl AsyncFn(I) -> T,
    ) -> Vec<T> {
        let work = &work;
        let numbered = stream::iter(items.into_iter().enumerate())
            .map(|(index, item)| async move { (index, work(item).await) });
        // In order, one slow item would hold back all that follow it.
        let mut results: Vec<_> = numbered.buffer_unordered(ITEMS_AT_ONCE).collect().await;
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// [`Self::each`], with its progress shown under a title like `searching accounts`.
    pub async fn each_with_progress<I, T>(
        &self,
        title: &str,
        items: &[I],
        work: impl AsyncFn(&I) -> T,
    ) -> Vec<T> {
        let done = Cell::new(0);
        (self.cx.progress)(title, 0, items.len());
        let counted = async |item| {
            let result = work(item).await;
            done.set(done.get() + 1);
            (self.cx.progress)(title, done.get(), items.len());
            result
        };
        self.each(items, counted).await
    }

    /// Sends one request. See [`Transport::send`] for which replies become errors.
    pub async fn send(&self, host: Host<'_>, request: Request) -> Result<Response> {
        let attempt = async |transport: Transport| transport.send(request.clone()).await;
        self.call(host, attempt).await
    }

    /// Makes one call, and retries transient errors. Each call has a deadline of its own.
    pub async fn call<T>(
        &self,
        host: Host<'_>,
        attempt: impl AsyncFn(Transport) -> Result<T>,
    ) -> Result<T> {
        let (transport, state) = (self.transport(host.service)?, self.state_of(host));
        let answers_before = state.answers.get();
        let (mut deadline, mut first_failure) = (None, None);
        let mut failures = 0;
        let error = loop {
            state.wait_for_a_turn().await;
            let slot = self.slots.acquire().await;
            if let Some(outage) = state.outage.borrow().clone() {
                return Err(outage);
            }
            // Waiting in the queue does not count.
            let deadline = deadline.get_or_insert_with(|| self.cx.deadline.restarted());
            let error = match attempt(transport.until(deadline)).await {
                Err(error) if error.kind() == ErrorKind::Unavailable => error,
                answer => {
                    state.answered(host.pace);
                    return answer;
                }
            };
            drop(slot);
            if !error.is_no_reply() {
                state.slow_down();
            }
            failures += 1;
            let failing_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            let pause = (error.retry().filter(|_| failures < host.attempts))
                .and_then(|retry| retry.pause(failures, failing_for))
                .filter(|pause| *pause < deadline.remaining());
            let Some(pause) = pause else { break error };
            self.cx
                .note(format_args!("{error}; trying again in {pause:.1?}"));
            sleep(pause).await;
        };
        // A service that asks for a long pause may be throttling only this one account.
        let has_kept_failing = first_failure.is_some_and(|it| it.elapsed() > LASTING_FAULT);
        if (error.is_no_reply() || has_kept_failing) && state.answers.get() == answers_before {
            state.outage.replace(Some(error.clone()));
        }
        Err(error)
    }

    fn transport(&self, service: &Service) -> Result<Transport> {
        let mut transports = self.transports.borrow_mut();
        let is_its =
            |(name, trust, _): &&(_, _, _)| (*name, trust) == (service.name, &service.trust);
        if let Some((.., transport)) = transports.iter().find(is_its) {
            return Ok(transport.clone());
        }
        self.cx.note(format_args!("asking {}", service.name));
        let transport = Transport::new(self.cx, service)?.keeping_connections();
        transports.push((service.name, service.trust.clone(), transport.clone()));
        Ok(transport)
    }

    fn state_of(&self, host: Host) -> Rc<HostState> {
        let mut hosts = self.hosts.borrow_mut();
        let state = hosts.entry((host.service.name, host.place.to_owned()));
        Rc::clone(state.or_insert_with(|| {
            Rc::new(HostState {
                pace: host.pace.into(),
                next_start: Instant::now().into(),
                answers: 0.into(),
                outage: None.into(),
            })
        }))
    }
}

impl HostState {
    async fn wait_for_a_turn(&self) {
        if self.pace.get().is_zero() || self.outage.borrow().is_some() {
            return;
        }
        let start = self.next_start.get().max(Instant::now());
        self.next_start.set(start + self.pace.get());
        sleep_until(start.into()).await;
    }

    fn answered(&self, usual_pace: Duration) {
        self.answers.set(self.answers.get() + 1);
        self.outage.take();
        self.pace.set(self.pace.get().mul_f64(0.95).max(usual_pace));
    }

    fn slow_down(&self) {
        self.pace.set(
            self.pace
                .get()
                .mul_f64(1.25)
                .clamp(FIRST_PACE, SLOWEST_PACE),
        );
    }
}
