//! The events that both sides play.

pub const STEPS: usize = 1 << 14;
pub const REGIONS: u16 = 300;

/// Numbered as in `peers/otf2.c`.
#[derive(Clone, Copy)]
pub enum Kind {
    Enter,
    Leave,
    Send,
    Recv,
    Isend,
    IsendComplete,
    CollectiveEnd,
    Metric,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub kind: Kind,
    pub delay: u8,
    pub id: u16,
}

pub type Script = [Step; STEPS];

/// Random nested calls that repeat after `period` events. In the mix,
/// a Metric precedes each Enter and Leave, as it does when
/// counters are on, and every innermost call holds an MPI event.
pub fn script(period: usize, is_mix: bool) -> Box<Script> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut steps, mut stack) = (Vec::new(), Vec::new());
    while steps.len() < period {
        let (kind, id) = match stack.pop_if(|_| random.bool()) {
            Some(id) => (Kind::Leave, id),
            None => {
                let id = random.u16(..REGIONS);
                stack.push(id);
                (Kind::Enter, id)
            }
        };
        let delay = random.u8(1..);
        if !is_mix {
            steps.push(Step { kind, delay, id });
            continue;
        }
        if matches!(
            (steps.last(), kind),
            (
                Some(Step {
                    kind: Kind::Enter,
                    ..
                }),
                Kind::Leave
            )
        ) {
            let mpi = [
                Kind::Send,
                Kind::Recv,
                Kind::Isend,
                Kind::IsendComplete,
                Kind::CollectiveEnd,
            ];
            steps.push(Step {
                kind: mpi[random.usize(..mpi.len())],
                delay,
                id,
            });
        }
        steps.extend([
            Step {
                kind: Kind::Metric,
                delay,
                id,
            },
            Step { kind, delay: 0, id },
        ]);
    }
    Box::new(std::array::from_fn(|index| steps[index % period]))
}
