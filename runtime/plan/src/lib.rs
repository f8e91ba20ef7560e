//! The host plan that the arrc compiler builds and its runtime executes.
