//! The shared and static partitur libraries.
