//! The rules for forked teams and created threads.

use foldhash::HashSet;
use partitur_otf2::{CommId, Paradigm};

use super::Moment;
use super::judge::{Judge, flag, unpaired};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Fork(Paradigm),
    Team(CommId),
}

impl Scope {
    fn describe(self, judge: &Judge<'_>) -> String {
        match self {
            Self::Fork(paradigm) => format!("a fork of {paradigm}"),
            Self::Team(team) => format!("the team {}", judge.catalog.label(team)),
        }
    }
}

/// The events in the life of a created thread. Each of the last three answers or needs another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Create,
    Begin,
    End,
    Wait,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LifeEvent {
    /// The contingent and the sequence number.
    thread: (CommId, u64),
    stage: Stage,
    moment: Moment,
}

/// What one location does with threads.
#[derive(Default)]
pub struct Threads {
    scopes: Vec<(Scope, Moment)>,
    /// The teams of which the location was found to be a member.
    teams: HashSet<CommId>,
    begun: Option<Moment>,
    pub lives: Vec<LifeEvent>,
}

impl Threads {
    pub fn open(&mut self, judge: &mut Judge<'_>, scope: Scope) {
        self.scopes.push((scope, judge.now));
        if let Scope::Team(team) = scope
            && self.teams.insert(team)
            && judge.catalog.excludes(team, judge.now.location)
        {
            flag!(
                judge,
                ForkJoin,
                "the location is no member of {}",
                judge.catalog.label(team)
            );
        }
    }

    pub fn close(&mut self, judge: &mut Judge<'_>, scope: Scope) {
        let innermost = self.scopes.pop().map(|(innermost, _)| innermost);
        if innermost != Some(scope) {
            let (ended, innermost) = (
                scope.describe(judge),
                innermost.map(|scope| scope.describe(judge)),
            );
            unpaired!(
                judge,
                ForkJoin,
                "{ended} ends while {} is open",
                innermost.as_deref().unwrap_or("none")
            );
        }
    }

    pub fn life(&mut self, judge: &mut Judge<'_>, stage: Stage, contingent: CommId, sequence: u64) {
        match stage {
            Stage::Begin if self.begun.replace(judge.now).is_some() => {
                unpaired!(
                    judge,
                    CreateWait,
                    "a thread begins before the location's previous one has ended"
                );
            }
            Stage::End if self.begun.take().is_none() => {
                unpaired!(
                    judge,
                    CreateWait,
                    "a thread ends that has not begun on this location"
                );
            }
            _ => {}
        }
        // An undefined number says that there is no partner.
        if sequence != u64::MAX {
            self.lives.push(LifeEvent {
                thread: (contingent, sequence),
                stage,
                moment: judge.now,
            });
        }
    }

    pub fn finish(&self, judge: &mut Judge<'_>) {
        for &(scope, opened) in &self.scopes {
            let scope = scope.describe(judge);
            flag!(judge.at(opened), Unfinished, "{scope} never ends");
        }
        if let Some(begun) = self.begun {
            flag!(judge.at(begun), Unfinished, "a thread never ends");
        }
    }
}

/// Pairs the events of all locations.
pub fn check_lives(judge: &mut Judge<'_>, mut lives: Vec<LifeEvent>) {
    lives.sort_unstable();
    for life in lives.chunk_by(|a, b| a.thread == b.thread) {
        let (contingent, sequence) = life[0].thread;
        let thread = format_args!("thread {sequence} of {}", judge.catalog.label(contingent));
        let find = |stage| {
            life.iter()
                .find(|event| event.stage == stage)
                .map(|event| event.moment)
        };
        for pair in life
            .windows(2)
            .filter(|pair| pair[0].stage == pair[1].stage)
        {
            flag!(
                judge.at(pair[1].moment),
                CreateWait,
                "{thread} has a second Thread{:?}",
                pair[1].stage
            );
        }
        match (find(Stage::Create), find(Stage::Begin)) {
            (None, Some(begun)) => unpaired!(
                judge.at(begun),
                CreateWait,
                "{thread} begins, but is never created"
            ),
            (Some(created), None) => flag!(
                judge.at(created),
                Unfinished,
                "{thread} is created and never begins"
            ),
            _ => {}
        }
        if let (None, Some(waited)) = (find(Stage::End), find(Stage::Wait)) {
            unpaired!(
                judge.at(waited),
                CreateWait,
                "{thread} is waited for, but never ends"
            );
        }
    }
}
