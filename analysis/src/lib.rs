//! Questions over profiles and traces.
