//! The rules for tasks. Each task has a stack of its own, which moves with it between threads.

use std::fmt;
use std::mem::{replace, take};

use foldhash::HashMap;
use partitur_otf2::CommId;

use super::Moment;
use super::calls::report_open;
use super::judge::{Judge, flag, unpaired};
use super::stack::Stack;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TaskId {
    Thread {
        team: CommId,
        creator: u32,
        generation: u32,
    },
    Omp(u64),
}

impl TaskId {
    /// A thread's implicit task is switched to without being created.
    fn may_be_implicit(self) -> bool {
        matches!(self, Self::Thread { generation: 0, .. } | Self::Omp(_))
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thread {
                team,
                creator,
                generation,
            } => write!(f, "task {generation} of thread {creator} in team {team}"),
            Self::Omp(id) => write!(f, "task {id}"),
        }
    }
}

/// Kept until it is both created and complete: within one tick, either may be read first.
struct Task {
    first_seen: Moment,
    is_created: bool,
    is_complete: bool,
    is_running: bool,
    /// While it is suspended.
    stack: Stack,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Running {
    #[default]
    Implicit,
    Explicit(TaskId),
    /// Between the end of a task and the next switch.
    Nothing,
}

/// Which task one location runs.
#[derive(Default)]
pub struct Worker {
    running: Running,
    /// The implicit task's stack, while another task runs.
    implicit: Stack,
    /// The two fields above as they were when each open team began.
    outer: Vec<(Running, Stack)>,
}

impl Worker {
    /// The team's implicit task goes on with the stack of the task that met it.
    pub fn begin_team(&mut self) {
        self.outer
            .push((take(&mut self.running), take(&mut self.implicit)));
    }

    pub fn end_team(&mut self, stack: &mut Stack) {
        if self.running != Running::Implicit {
            *stack = take(&mut self.implicit);
        }
        (self.running, self.implicit) = self.outer.pop().unwrap_or_default();
    }

    pub fn finish(&self, judge: &mut Judge<'_>) {
        report_open(judge, self.implicit.frames());
        self.outer
            .iter()
            .for_each(|(_, stack)| report_open(judge, stack.frames()));
    }
}

/// The explicit tasks of one process.
#[derive(Default)]
pub struct Tasks(HashMap<TaskId, Task>);

impl Tasks {
    fn task(&mut self, judge: &Judge<'_>, id: TaskId) -> &mut Task {
        self.0.entry(id).or_insert(Task {
            first_seen: judge.now,
            is_created: false,
            is_complete: false,
            is_running: false,
            stack: Stack::default(),
        })
    }

    fn is_implicit(&self, id: TaskId) -> bool {
        id.may_be_implicit() && !self.0.contains_key(&id)
    }

    pub fn create(&mut self, judge: &mut Judge<'_>, id: TaskId) {
        let task = self.task(judge, id);
        let first_seen = task.first_seen;
        if replace(&mut task.is_created, true) {
            unpaired!(
                judge,
                Task,
                "{id} is created while it exists since {first_seen}"
            );
        } else if task.is_complete {
            self.0.remove(&id);
        }
    }

    pub fn switch(
        &mut self,
        judge: &mut Judge<'_>,
        worker: &mut Worker,
        stack: &mut Stack,
        id: TaskId,
    ) {
        match worker.running {
            Running::Implicit => worker.implicit = take(stack),
            Running::Explicit(suspended) => {
                if let Some(task) = self.0.get_mut(&suspended) {
                    (task.is_running, task.stack) = (false, take(stack));
                }
            }
            Running::Nothing => {}
        }
        if self.is_implicit(id) {
            (worker.running, *stack) = (Running::Implicit, take(&mut worker.implicit));
            return;
        }
        let task = self.task(judge, id);
        (worker.running, *stack) = (Running::Explicit(id), take(&mut task.stack));
        if replace(&mut task.is_running, true) {
            unpaired!(judge, Task, "{id} is switched to while it runs elsewhere");
        }
    }

    pub fn complete(
        &mut self,
        judge: &mut Judge<'_>,
        worker: &mut Worker,
        stack: &mut Stack,
        id: TaskId,
    ) {
        if self.is_implicit(id) {
            return;
        }
        let task = self.task(judge, id);
        task.is_complete = true;
        let stack = if worker.running == Running::Explicit(id) {
            worker.running = Running::Nothing;
            take(stack)
        } else {
            take(&mut task.stack)
        };
        if task.is_created {
            self.0.remove(&id);
        }
        if let Some(frame) = stack.frames().last() {
            unpaired!(
                judge,
                Task,
                "{id} completes inside {}",
                judge.catalog.label(frame.region)
            );
        }
    }

    pub fn finish(self, judge: &mut Judge<'_>) {
        for (id, task) in self.0 {
            report_open(judge, task.stack.frames());
            if task.is_created {
                flag!(
                    judge.at(task.first_seen),
                    Unfinished,
                    "{id} never completes"
                );
            } else {
                unpaired!(
                    judge.at(task.first_seen),
                    Task,
                    "{id} runs, but was never created or is complete"
                );
            }
        }
    }
}
