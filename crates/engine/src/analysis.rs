//! Answers for the product manager.
