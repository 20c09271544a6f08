"""Finding lips in pictures and describing their shape and motion: pure functions on arrays."""
