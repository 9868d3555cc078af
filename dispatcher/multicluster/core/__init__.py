"""What all dispatch decisions share. Start with `view`, their input, and `steps`, their output."""
