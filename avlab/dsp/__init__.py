"""Signal and image analysis: pure functions on arrays that read like the equations."""
