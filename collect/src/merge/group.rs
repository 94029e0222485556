//! Members that answer as one.

use super::{Mapping, Member, Request, Unified, decode_definitions, encode_definition};

/// Their locations follow each other in the members' order.
pub(crate) struct Group<'a> {
    members: Vec<Box<dyn Member + 'a>>,
    /// From each member's ids to the group's, between describing and assigning.
    mappings: Vec<Mapping>,
}

impl<'a> Group<'a> {
    pub fn new(members: Vec<Box<dyn Member + 'a>>) -> Self {
        Self {
            members,
            mappings: Vec::new(),
        }
    }

    fn describe(&mut self, request: &Request, answer: &mut Vec<u8>) {
        self.mappings.clear();
        let mut unified = Unified::default();
        for member in &mut self.members {
            let mut description = Vec::new();
            member.answer(request, &mut description);
            if self.mappings.is_empty() {
                unified.reserve(description.len() / super::wire::SHORTEST_DEFINITION);
            }
            self.mappings
                .push(unified.add_all(decode_definitions(&description)));
        }
        unified
            .iter()
            .for_each(|definition| encode_definition(&definition, answer));
    }
}

impl Member for Group<'_> {
    fn answer(&mut self, request: &Request, answer: &mut Vec<u8>) {
        if let [only] = &mut self.members[..] {
            only.ask(request);
            return only.answer(request, answer);
        }
        if let Request::Assign {
            ids,
            chunk_size,
            mpi_comms,
        } = request
        {
            let mappings = std::mem::take(&mut self.mappings).into_iter();
            let requests: Vec<Request> = mappings
                .map(|mapping| Request::Assign {
                    ids: mapping.then(ids),
                    chunk_size: *chunk_size,
                    mpi_comms: *mpi_comms,
                })
                .collect();
            self.members
                .iter_mut()
                .zip(&requests)
                .for_each(|(member, request)| member.ask(request));
            for (member, request) in self.members.iter_mut().zip(&requests) {
                // One failure is enough to tell.
                let mut ignored = Vec::new();
                member.answer(
                    request,
                    if answer.is_empty() {
                        answer
                    } else {
                        &mut ignored
                    },
                );
            }
            return;
        }
        self.members
            .iter_mut()
            .for_each(|member| member.ask(request));
        if let Request::Describe { .. } = request {
            self.describe(request, answer);
        } else {
            self.members
                .iter_mut()
                .for_each(|member| member.answer(request, answer));
        }
    }
}
